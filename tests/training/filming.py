"""Small real video files of a known content: a red square over a photograph."""

from fractions import Fraction

import av
import numpy as np
from skimage import data

PHOTO = data.coffee()[::2, ::2] // 2 + 40  # 200 x 300, with no pure red
HEIGHT, WIDTH, SIDE = 128, 192, 24
TICK = Fraction(1, 3200)


def frame(x, pan=0):
    """The square's left edge is at `x`."""
    picture = PHOTO[:HEIGHT, pan : pan + WIDTH].copy()
    picture[16 : 16 + SIDE, round(x) : round(x) + SIDE] = (255, 0, 0)
    return picture


def square_at(picture):
    """Its centre, as shares of the picture."""
    rows, columns = np.nonzero((picture[..., 0] > 200) & (picture[..., 1] < 60))
    return (columns.mean() + 0.5) / picture.shape[1], (rows.mean() + 0.5) / picture.shape[0]


def film(path, frames, times=None, rotation=0, pixel_aspect=None, transfer=None):
    """At 32 fps unless `times` gives each frame's, in seconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=32, options={"crf": "12", "preset": "veryfast"})
        stream.height, stream.width = frames[0].shape[:2]
        stream.time_base = stream.codec_context.time_base = TICK
        if rotation:
            stream.set_display_rotation(rotation)
        if pixel_aspect:
            stream.codec_context.sample_aspect_ratio = pixel_aspect
        if transfer:
            stream.codec_context.color_trc = transfer
        for number, picture in enumerate(frames):
            packed = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            packed.pts, packed.time_base = round((times[number] if times else number / 32) / TICK), TICK
            container.mux(stream.encode(packed))
        container.mux(stream.encode())
    return path


def burst(path):
    """4 seconds. The square rests at x = 8, crosses to 136 between 2 s and 3 s, and rests there."""
    return film(path, [frame(np.interp(number / 32, (2, 3), (8, 136))) for number in range(129)])
