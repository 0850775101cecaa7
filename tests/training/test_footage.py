from fractions import Fraction

import numpy as np
import pytest
from training.filming import PHOTO, SIDE, WIDTH, burst, film, frame, square_at

from stagewright.graphvid.records import ClipFormat
from stagewright.training.footage import UnusableVideo, span_seconds, steady_frames
from stagewright.training.hdr import HLG, PQ
from stagewright.training.window import best_window

SIZE = ClipFormat(width=192, height=128, frames=17)
LIMIT = 0.05


def frames_of(path, size=SIZE):
    return np.stack([picture for picture, _ in steady_frames(path, size)])


def test_by_default_a_clip_has_the_papers_size_and_rate(tmp_path):
    window = best_window(film(tmp_path / "five seconds.mp4", [frame(x / 2) for x in range(161)]), ClipFormat(), LIMIT)
    assert (window.frames.shape, window.padded) == ((81, 288, 512, 3), 0)


def test_a_variable_frame_rate_is_made_steady(tmp_path):
    times = (5 + np.cumsum([0] + [1 / 60] * 30 + [1 / 24] * 12)).tolist()
    path = film(tmp_path / "phone.mp4", [frame(120 * (time - 5)) for time in times], times)
    lefts = [square_at(picture)[0] * WIDTH - SIDE / 2 for picture in frames_of(path)]
    assert lefts == pytest.approx((np.arange(17) * 120 / 16).tolist(), abs=3.5)
    assert span_seconds(path) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("turns", [1, 2, -1])
def test_a_phones_rotation_is_undone(tmp_path, turns):
    path = film(tmp_path / "phone.mov", [np.rot90(frame(8), -turns)] * 2, rotation=90 * turns)
    picture, aspect = next(steady_frames(path, SIZE))
    assert aspect == 1.5
    assert np.abs(picture.astype(int) - frame(8)).mean() < 4


def test_wide_pixels_are_made_square_and_the_middle_is_kept(tmp_path):
    path = film(tmp_path / "dvd.mp4", [frame(60)[:, ::2]] * 2, pixel_aspect=Fraction(2))
    [picture] = frames_of(path, ClipFormat(width=128, height=128))
    assert square_at(picture) == pytest.approx((40 / 128, 28 / 128), abs=0.02)


@pytest.mark.parametrize(("transfer", "grey_card", "white"), [(HLG, 0.38, 0.75), (PQ, 0.38, 0.58)])
def test_hdr_is_brought_down(tmp_path, transfer, grey_card, white):
    """The signal levels are BT.2408's."""
    halves = np.repeat([grey_card, white], WIDTH // 2)[None, :, None] * np.full((128, 1, 3), 255)
    [picture] = frames_of(film(tmp_path / "hdr.mp4", [halves.round().astype(np.uint8)] * 2, transfer=transfer))
    assert picture[64, [20, 170], 1].tolist() == pytest.approx([109, 245], abs=5)


def test_the_window_of_most_motion_is_taken_where_it_is_allowed(tmp_path):
    path = burst(tmp_path / "burst.mp4")
    window = best_window(path, SIZE, LIMIT)
    assert window.start == pytest.approx(2, abs=0.13)
    assert square_at(window.frames[-1])[0] - square_at(window.frames[0])[0] > 0.55
    assert best_window(path, SIZE, LIMIT, starts=[True]).start == 0


def test_a_clip_a_little_short_is_padded_and_a_shorter_one_is_not(tmp_path):
    window = best_window(film(tmp_path / "a.mp4", [frame(4 * x) for x in range(29)]), SIZE, LIMIT)
    assert (len(window.frames), window.padded) == (17, 2)
    assert (window.frames[14] == window.frames[16]).all() and (window.frames[13] != window.frames[14]).any()
    with pytest.raises(UnusableVideo, match="5 frames long"):
        best_window(film(tmp_path / "b.mp4", [frame(0)] * 9), SIZE, LIMIT)


def zoomed(scale):
    import cv2

    return cv2.warpAffine(frame(8), cv2.getRotationMatrix2D((96, 64), 0, scale), (192, 128))


@pytest.mark.parametrize("shot", [lambda n: frame(8, pan=n), lambda n: zoomed(1 + n / 50)], ids=["pan", "zoom"])
def test_a_moving_camera_is_skipped(tmp_path, shot):
    with pytest.raises(UnusableVideo, match="the camera moves"):
        best_window(film(tmp_path / "camera.mp4", [shot(n) for n in range(33)]), SIZE, LIMIT)


def test_a_large_thing_before_a_plain_wall_is_no_camera_move(tmp_path):
    walls = np.full((33, 128, 192, 3), 200, np.uint8)
    for x, wall in enumerate(walls):
        wall[8:120, x * 2 : x * 2 + 100] = PHOTO[:112, 100:200]
    assert best_window(film(tmp_path / "close-up.mp4", list(walls)), SIZE, LIMIT).start == 0


def test_cuts_and_pans_are_passed_over_for_a_quiet_stretch(tmp_path):
    pan, quiet = [frame(8, pan=2 * n) for n in range(40)], [255 - frame(8 + n) for n in range(40)]
    assert best_window(film(tmp_path / "edit.mp4", pan + quiet), SIZE, LIMIT).start >= 40 / 32
    with pytest.raises(UnusableVideo, match="without a cut"):
        best_window(film(tmp_path / "short.mp4", pan[:1] * 17 + quiet[:17]), SIZE, LIMIT)
