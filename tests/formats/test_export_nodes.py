"""Each export, fed to the ComfyUI node that it is for. The dog must land where the scene puts it."""

import pytest
import torch
from formats.exporting import CROSSING, item, scene

from harness.inprocess import run_node

VIDEO = {"width": 256, "height": 128, "length": 17}
# The dog in the frames that Wan's five latent frames end on. The crop doubles its height.
DOG_X, DOG_Y, DOG_WIDTH, DOG_HEIGHT = (32, 96, 160, 224, 288), 64, 51.2, 41
IN_VIEW = (0, 1, 3)  # it is behind the cat in 2, and off screen in 4
ATI_LAG = 2.2  # frames: a latent frame has the mean of four, and ATI reads each up to one frame early


@pytest.fixture(scope="module")
def wan(comfyui):
    from harness.random_models import wan_vae

    empty = [[torch.zeros(1, 1, 8), {}]]
    return {"positive": empty, "negative": empty, "vae": wan_vae(), **VIDEO}


def picture(frames=1):
    return torch.rand(frames, 256, 256, 3, generator=torch.Generator().manual_seed(0))


def export(node_id, shot=CROSSING, **inputs):
    return run_node(node_id, scene=shot, **{**VIDEO, **inputs})


def centre_px(weights):
    """Of [H, W] latent cells."""
    rows, columns = ((torch.arange(side) + 0.5) * 8 for side in weights.shape)
    return [(weights.sum(0) @ columns / weights.sum()).item(), (weights.sum(1) @ rows / weights.sum()).item()]


def ati_centre_px(weights):
    """ATI's outermost cells lie on the frame's edges."""
    return [
        (place - 4) * side / (side - 1) for place, side in zip(centre_px(weights), weights.shape[::-1], strict=True)
    ]


def test_wan_move_copies_the_dog_along_its_path(wan):
    tracks = export("StagewrightToTracks", objects="dog")[0]
    moved, still = (
        run_node("WanMoveTrackToVideo", tracks=given, start_image=picture(), **wan)[0][0][1]["concat_latent_image"][0]
        for given in (tracks, None)
    )
    for frame in range(1, 5):
        changed = (moved[:, frame] != still[:, frame]).any(0)
        assert changed.sum() == 5 * (frame in IN_VIEW)
        if frame in IN_VIEW:
            assert centre_px(changed.float()) == pytest.approx([DOG_X[frame], DOG_Y], abs=4)
            source = still[:, 0].roll(8 * frame, dims=-1)
            torch.testing.assert_close(moved[:, frame, changed], source[:, changed])


def test_ati_spreads_the_dog_along_its_path_and_nothing_while_it_is_hidden(wan):
    tracks = export("StagewrightToTracks", objects="dog", points=1)[1]
    weights = 1 - run_node("WanTrackToVideo", tracks=tracks, start_image=picture(), **wan)[0][0][1]["concat_mask"][0, 0]
    assert ati_centre_px(weights[1]) == pytest.approx([DOG_X[1] - 16 * ATI_LAG, DOG_Y], abs=6)
    assert weights[2:4].max() < 1e-6  # part of each is spent behind the cat


@pytest.mark.parametrize("length", [33, 81])
def test_ati_reaches_the_end_of_the_path_at_any_length(wan, length):
    shot = scene(item("dog", [0.1, 0.1, 0.3, 0.5], [0.7, 0.5, 0.9, 0.9]))
    small = {"width": 128, "height": 96, "length": length}
    tracks = export("StagewrightToTracks", shot, **small)[1]
    mask = run_node("WanTrackToVideo", tracks=tracks, start_image=picture(), **wan | small)[0][0][1]["concat_mask"]
    t = 1 - ATI_LAG / (length - 1)
    assert ati_centre_px(1 - mask[0, 0, -1]) == pytest.approx([(0.2 + 0.6 * t) * 128, (0.3 + 0.4 * t) * 96], abs=3)


def test_comfyui_reads_the_json_for_ltx_and_kjnodes(comfyui):
    _, _, ltx, kjnodes = export("StagewrightToTracks", objects="dog")
    for text, count in ((ltx, 5), (kjnodes, 1)):
        paths = run_node("WanMoveTracksFromCoords", track_coords=text)[0]["track_path"]
        assert paths.shape == (17, count, 2)
        assert paths[12, 0].tolist() == [DOG_X[3], DOG_Y]


def test_tracks_that_would_move_nothing_stop_the_node_that_they_feed(comfyui):
    tracks, ati, ltx, _ = export("StagewrightToTracks", scene(item("dog", [-0.3, 0, -0.1, 1], [0, 0, 0.2, 1])))
    assert "does not show dog" in tracks.message
    assert ati is tracks
    assert ltx.startswith("[[")


def vace(wan, images):
    video, masks = export("StagewrightToControlVideo", objects="dog", images=images)
    fields = run_node("WanVaceToVideo", control_video=video, control_masks=masks, **wan)[0][0][1]
    return video, fields["vace_frames"][0], fields["vace_mask"][0][0].mean(0)


def test_vace_gets_outlines_after_the_first_picture(wan):
    video, latents, mask = vace(wan, picture())
    assert torch.equal(video[0], picture()[0, 64:192])
    for frame in (1, 3):
        assert (video[4 * frame, ..., 0] == 0).nonzero().float().mean(0).tolist() == pytest.approx(
            [DOG_Y, DOG_X[frame]], abs=1
        )
    assert mask.mean((1, 2)).tolist() == [1, 1, 1, 1, 1]  # VACE reads the first latent frame's mask from frame 1
    kept = torch.cat([video[:1], torch.full_like(video[1:], 0.5)])
    with torch.inference_mode():
        torch.testing.assert_close(latents[:, :16], wan["vae"].encode(kept), atol=1e-4, rtol=0)


def test_vace_repaints_only_the_dog_in_footage(wan):
    video, _, mask = vace(wan, picture(18))
    assert centre_px(mask[0]) == pytest.approx([DOG_X[0] + 16, DOG_Y], abs=1)  # frame 1
    assert mask[2].max() == 0  # frame 8, behind the cat
    changed = (video[0] != picture(18)[0, 64:192]).any(-1)
    assert changed.sum() == pytest.approx(DOG_WIDTH * DOG_HEIGHT, rel=0.05)
    assert (video[0][changed] == 0.5).all()


def test_masks_crop_the_same_pixels_as_the_boxes(comfyui):
    dog, cat = export("StagewrightToMasks", separate=True)[0]
    assert torch.equal(export("StagewrightToMasks")[0][0], dog + cat)
    assert [bool(dog[4 * frame].any()) for frame in range(5)] == [frame in IN_VIEW for frame in range(5)]
    boxes, frames = export("StagewrightToBoxes", objects="cat")[0], cat[..., None].expand(-1, -1, -1, 3)
    assert run_node("CropByBBoxes", image=frames, bboxes=boxes, output_width=64, output_height=64)[0].min() == 1
    assert cat[0].sum() == boxes[0][0]["width"] * boxes[0][0]["height"]


def test_comfyui_draws_the_boxes_on_the_dog(comfyui):
    boxes = export("StagewrightToBoxes", objects="dog")[0]
    drawn = run_node("DrawBBoxes", image=torch.zeros(17, 128, 256, 3), bboxes=boxes)[0].any(-1)
    places = drawn[4].nonzero()
    assert ((places.amin(0) + places.amax(0)) / 2).tolist() == pytest.approx([DOG_Y, DOG_X[1]], abs=1)
    assert not drawn[16].any()


def test_too_many_pixels_and_short_footage_are_refused(comfyui):
    with pytest.raises(Exception, match=r"512 frames of 1024 x 1025 .* name fewer objects"):
        export("StagewrightToMasks", separate=True, width=1024, height=1025, length=256)
    with pytest.raises(Exception, match="images has 3 frames, and length is 17"):
        export("StagewrightToControlVideo", images=picture(3))
