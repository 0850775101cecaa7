"""The cut, the clip and the blend, on pictures whose every pixel has a known owner."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from skimage import data

from stagewright.errors import StagewrightError
from stagewright.scene import solve, validate_scene
from stagewright.steering import drag_clip
from stagewright.steering.drag import Drag, Guide, Windows, encode_guide, share_above
from stagewright.steering.drag_clip import dragged
from stagewright.steering.drag_collage import Source, cut_up
from stagewright.steering.grid import LatentGrid

HEIGHT, WIDTH = 80, 120
RED, BLUE, GREEN = (230, 20, 20), (20, 30, 230), (20, 220, 40)
Y, X = np.mgrid[:HEIGHT, :WIDTH] + 0.5


def disc(box):
    x0, y0, x1, y1 = box
    return ((2 * X - x0 - x1) / (x1 - x0)) ** 2 + ((2 * Y - y0 - y1) / (y1 - y0)) ** 2 < 1


def picture(*discs):
    pixels = np.random.default_rng(0).normal(120, 8, (HEIGHT, WIDTH, 3)) + 25 * np.sin(X / 9)[..., None]
    for box, colour in discs:
        pixels[disc(box)] = colour
    return torch.from_numpy(pixels.round() / 255).float()


def item(name, *boxes, **fields):
    keys = [{"t": t, "box": (np.array(box) / [WIDTH, HEIGHT, WIDTH, HEIGHT]).tolist()} for t, box in enumerate(boxes)]
    return {"id": name, "label": name, "keys": keys, **fields}


def scene_of(*objects, **fields):
    return validate_scene({"objects": objects, **fields})


def last_frame(collage, height=HEIGHT, width=WIDTH, **options):
    return list(dragged(collage, 5, height, width, **options))[-1]


def painted(frame, colour):
    return abs(frame.colours.astype(int) - colour).max(-1) < 60


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def as_masks(*masks):
    return torch.from_numpy(np.stack(masks)).float()


@pytest.mark.parametrize("seed", range(6))
def test_an_object_moves_and_grows_without_its_ground_and_leaves_nothing_behind(seed):
    rng = np.random.default_rng(seed)
    start, end = (np.concatenate([at := rng.uniform(5, 35, 2), at + rng.uniform(18, 40, 2)]) for _ in range(2))
    end[::2] += 40
    image = picture((start, RED))
    collage = cut_up(scene_of(item("ball", start, end)), image)
    first, *_, last = dragged(collage, 5, HEIGHT, WIDTH)
    assert np.array_equal(first.colours, (image * 255).round())
    assert iou(last.mask > 0.5, disc(end)) > 0.88
    assert iou(painted(last, RED), disc(end)) > 0.8
    assert not painted(last, RED)[last.mask == 0].any()
    assert not last.gaps.any()
    assert np.array_equal(last.colours[:, -2:], first.colours[:, -2:])


def test_a_coin_is_cut_from_a_photograph_in_the_same_way_each_time():
    image = torch.from_numpy(data.coins()[:HEIGHT, -WIDTH:, None].repeat(3, 2) / 255)
    box = (39, 14, 103, 75)
    pieces = [cut_up(scene_of(item("coin", box)), image).pieces[0] for _ in range(2)]
    assert pieces[0].alpha.sum() == pytest.approx(int((image[14:75, 39:103, 0] > 0.42).sum()), rel=0.1)
    assert np.array_equal(pieces[0].alpha, pieces[1].alpha)


def test_a_box_with_no_ground_round_it_is_taken_whole_and_reported():
    collage = cut_up(scene_of(item("wall", (0, 0, WIDTH, HEIGHT), (60, 0, 180, HEIGHT))), picture())
    assert "whole box" in collage.report()
    assert last_frame(collage).mask[:, 61:].min() == 1


def test_a_cut_out_turns_clockwise_with_the_scene(monkeypatch):
    box = (40, 20, 80, 60)
    image = picture((box, RED), ((52, 22, 68, 36), BLUE))
    collage = cut_up(scene_of(item("wheel", box)), image, as_masks(disc(box)))
    motion, boxes = drag_clip.motion_on(collage.picture, collage.scene, 5)
    turning = replace(motion, angle=np.linspace(0, np.pi / 2, 5)[None])
    monkeypatch.setattr(drag_clip, "motion_on", lambda *_: (turning, boxes))
    assert iou(painted(last_frame(collage), BLUE), disc((64, 32, 78, 48))) > 0.85


@pytest.mark.parametrize(("depth", "winner"), [(1, BLUE), (-1, RED)])
def test_the_nearer_object_covers_the_other(depth, winner):
    left, right, middle = (5, 25, 35, 55), (85, 25, 115, 55), (45, 25, 75, 55)
    scene = scene_of(item("red", left, middle, depth=depth), item("blue", right, middle))
    assert iou(painted(last_frame(cut_up(scene, picture((left, RED), (right, BLUE)))), winner), disc(middle)) > 0.9


def test_an_object_that_vanishes_leaves_ground_and_one_that_rests_leaves_the_picture_alone():
    gone, resting = (5, 25, 35, 55), (85, 25, 115, 55)
    scene = scene_of(item("red", gone, visible=[0, 0.5]), item("blue", resting))
    first, *_, last = dragged(cut_up(scene, picture((gone, RED), (resting, BLUE))), 5, HEIGHT, WIDTH)
    assert not painted(last, RED).any()
    assert np.array_equal(last.colours[:, 60:], first.colours[:, 60:])


def test_what_the_picture_does_not_show_is_left_to_the_model():
    half = (-15, 5, 15, 35)
    scene = scene_of(
        item("half", half, (45, 5, 75, 35)),
        item("entering", (130, 50, 150, 70), (90, 50, 110, 70)),
        item("appearing", (10, 50, 30, 70), visible=[0.5, 1]),
    )
    collage = cut_up(scene, picture((half, RED)))
    assert [piece.source for piece in collage.pieces] == [Source.OUTLINE, Source.ABSENT, Source.ABSENT]
    assert "entering, appearing" in collage.report()
    last = last_frame(collage)
    assert iou(last.mask > 0.5, disc((45, 5, 75, 35)) & (X > 60)) > 0.9
    assert min(last.gaps[6:34, 46:59].min(), last.gaps[51:69, 91:109].min(), last.gaps[51:69, 11:29].min()) > 0.99
    assert last.gaps[6:34, 62:].max() == last.gaps[42:48].max() == 0


BACK, FRONT, APART = (10, 10, 60, 60), (42, 30, 72, 60), (90, 5, 115, 30)
SHOWN = [disc(BACK) & ~disc(FRONT), disc(FRONT), disc(APART)]


@pytest.mark.parametrize(
    "masks",
    [
        None,
        torch.zeros(1, 64, 64),  # what Load Image gives for a picture with nothing painted on it
        as_masks(np.any(SHOWN, axis=0)),
        *(as_masks(*order) for order in itertools.permutations(SHOWN)),
        as_masks(SHOWN[0] | SHOWN[1], SHOWN[2]),
        as_masks(SHOWN[0]),
        as_masks(disc((80, 55, 100, 75)), *SHOWN),
        torch.nn.functional.interpolate(as_masks(*SHOWN)[None], (256, 256))[0],  # stretched
        torch.nn.functional.interpolate(as_masks(*SHOWN)[None, :, 5:-5], scale_factor=2)[0],  # cropped
    ],
)
def test_overlapping_objects_each_get_their_own_pixels_however_the_masks_come(masks):
    scene = scene_of(item("back", BACK), item("front", FRONT), item("apart", APART))
    collage = cut_up(scene, picture((BACK, RED), (FRONT, BLUE), (APART, GREEN)), masks)
    for piece, shown in zip(collage.pieces, SHOWN, strict=True):
        (x, y), (height, width) = piece.corner_px, piece.alpha.shape
        assert iou(np.pad(piece.alpha > 0, [(y, HEIGHT - y - height), (x, WIDTH - x - width)]), shown) > 0.93
    assert [piece.gap.any() for piece in collage.pieces] == [True, False, False]


def test_a_mask_decides_where_colours_cannot_and_brings_what_overhangs_the_box():
    box, tail = (20, 20, 50, 50), (X > 45) & (X < 60) & (abs(Y - 35) < 3)
    collage = cut_up(scene_of(item("moth", box, (70, 20, 100, 50))), picture(), as_masks(disc(box) | tail))
    assert np.array_equal(last_frame(collage).mask > 0.5, np.roll(disc(box) | tail, 50, axis=1))


def test_blur_hides_the_pose_and_keeps_the_outline_and_mean_colour():
    box = (20, 20, 60, 60)
    image = picture((box, RED), ((25, 25, 45, 45), BLUE))
    collage = cut_up(scene_of(item("wheel", box, (70, 20, 110, 60))), image, as_masks(disc(box)))
    sharp, soft = last_frame(collage), last_frame(collage, blur=1)
    inside = sharp.mask > 0.5
    assert np.array_equal(soft.colours[~inside], sharp.colours[~inside])
    assert abs(soft.colours[inside] - sharp.colours[inside].mean(0)).max() < 15


def test_a_wired_background_fills_the_holes():
    box = (20, 20, 50, 50)
    plate = torch.tensor(GREEN).expand(30, 45, 3) / 255
    collage = cut_up(scene_of(item("ball", box, (70, 20, 100, 50))), picture((box, RED)), background=plate)
    assert painted(last_frame(collage), GREEN)[disc(box)].all()


@pytest.mark.parametrize(("height", "width"), [(64, 64), (48, 160), (200, 100)])
def test_the_clip_has_the_crop_that_attention_is_steered_in(height, width):
    start = (2, 2, 22, 22)  # each of these crops leaves out some of it
    scene = scene_of(item("ball", start, (48, 30, 70, 52)), aspect=WIDTH / HEIGHT)
    rows, columns = np.nonzero(painted(last_frame(cut_up(scene, picture((start, RED))), height, width), RED))
    wanted = solve(scene, 5).cropped(width / height).boxes[0, -1] * [width, height, width, height]
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == pytest.approx(wanted, abs=2)


@pytest.mark.parametrize("seed", range(8))
def test_any_boxes_on_any_picture_give_a_whole_clip(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-60, 130, (5, 2, 2))
    boxes = np.concatenate([corners, corners + 10 ** rng.uniform(-2, 2.8, (5, 2, 2))], axis=-1)
    scene = scene_of(item("seen", (0, 0, 90, 70)), *(item(str(n), *path) for n, path in enumerate(boxes)))
    image = torch.from_numpy(rng.random((*rng.integers(2, 70, 2), 4)))
    masks = torch.from_numpy(rng.random((seed, 9, 7))) if seed % 2 else None
    for frame in dragged(cut_up(scene, image, masks), 3, 24, 40, blur=seed / 8):
        assert frame.colours.shape == (24, 40, 3)
        assert 0 <= min(frame.mask.min(), frame.gaps.min()) <= max(frame.mask.max(), frame.gaps.max()) <= 1 + 1e-6


@pytest.mark.parametrize(
    ("objects", "masks", "message"),
    [
        ([], None, "nothing to cut out"),
        ([item("late", (130, 50, 150, 70), (90, 50, 110, 70))], None, "nothing to cut out"),
        ([item("ball", BACK)], as_masks(~disc(BACK)), "Invert Mask"),
    ],
)
def test_a_picture_that_cannot_be_cut_is_refused(objects, masks, message):
    with pytest.raises(StagewrightError, match=message):
        cut_up(scene_of(*objects), picture(), masks)


def test_an_object_smaller_than_a_cell_is_held_all_along_its_path():
    start = (4, 4, 8, 8)
    scene = scene_of(item("fly", start, (110, 70, 114, 74)))
    grid = LatentGrid(scene, 3, 2, 3, 8)
    frames = dragged(cut_up(scene, picture((start, RED)), as_masks(disc(start))), 17, HEIGHT, WIDTH)
    assert encode_guide(frames, grid, 40, lambda clip: clip).objects.numpy()[grid.cells()[0]].all()


@pytest.mark.parametrize("steps", [1, 4, 7, 50])
def test_the_clip_weighs_the_same_at_any_number_of_steps(steps):
    levels = np.linspace(1, 0.3, steps + 1)
    taken = sum(share_above(0.9, high, low) * (1 / low - 1 / high) for high, low in itertools.pairwise(levels))
    assert taken == pytest.approx(1 / 0.9 - 1)


def test_euler_steps_land_on_the_noised_clip_as_time_to_move_starts_from_it():
    clip, noise, guess = torch.randn(3, 1, 4, 2, 3, 5, generator=torch.Generator().manual_seed(0))
    objects, known, free = torch.zeros(2, 3, 5, dtype=bool), *torch.ones(2, 2, 3, 5, dtype=bool)
    objects[:, 0], known[:, :, 0], free[0] = True, False, False
    drag, x = Drag(Guide(clip, objects, known), free[None, None], Windows(0.95, 0.9)), noise
    for high, low, cells in [(1, 0.98, known & free), (0.98, 0.95, known & free), (0.95, 0.9, known & free & objects)]:
        clean = drag.blend(guess, high, low)
        x = clean + (x - clean) * low / high
        assert torch.allclose(x[..., cells], torch.lerp(clip, noise, low)[..., cells], atol=1e-6)
        assert torch.equal(clean[..., ~cells], guess[..., ~cells])
    assert torch.equal(drag.blend(guess, 0.9, 0.8), guess)
