import pytest
import torch
from steering.scenes import random_grid, scene_of

from stagewright.scene import validate_scene
from stagewright.steering.carry import Carry
from stagewright.steering.grid import LatentGrid
from stagewright.steering.tuning import Tuning


def carry(grid, clean, blend=1.0, gain=1.0, full=10.0, free=None, apart=0.0):
    tuning = Tuning(
        0,
        0,
        0,
        0,
        1,
        carry_above=0,
        carry_blend=blend,
        carry_gain=gain,
        carry_bins=2,
        carry_full=full,
        carry_apart=apart,
    )
    return Carry(grid, torch.ones_like(clean[:, :1], dtype=torch.bool) if free is None else free, tuning)(clean)


@pytest.fixture
def grid():
    return LatentGrid(scene_of([(0, 0, 0.25, 0.5), (0.75, 0, 1, 0.5)]), 4, 16, 32, 1)


def test_an_object_missing_from_one_frame_is_carried_into_it(grid):
    cells = torch.from_numpy(grid.cells())[None]
    clean = 0.2 + cells * torch.tensor([1.0, 1, 0, 1])[:, None, None]
    torch.testing.assert_close(carry(grid, clean), 0.2 + 0.75 * cells)
    torch.testing.assert_close(carry(grid, clean, gain=2), 0.2 + 1.5 * cells)
    torch.testing.assert_close(carry(grid, clean, blend=0.5), (clean + 0.2 + 0.75 * cells) / 2)


def test_only_a_faint_object_is_strengthened_and_each_video_by_itself():
    two = LatentGrid(scene_of([(0, 0, 0.25, 0.25)] * 2, [(0.5, 0.5, 0.75, 0.75)] * 2), 2, 16, 16, 1)
    cells = torch.from_numpy(two.cells()).float()

    def videos(*looks):
        return torch.einsum("bn,nthw->bthw", torch.tensor(looks), cells)[:, None].repeat(1, 3, 1, 1, 1)

    carried = carry(two, videos([0.1, -0.4], [0.9, 0.0]), gain=4, full=0.6)
    torch.testing.assert_close(carried, videos([0.4, -0.6], [0.9, 0.0]))


@pytest.mark.parametrize("seed", range(10))
def test_objects_give_the_same_one_at_a_time_as_together(seed, monkeypatch):
    grid = random_grid(seed)
    clean = torch.randn(2, 3, grid.frames, grid.height, grid.width, generator=torch.Generator().manual_seed(seed))
    together = carry(grid, clean, gain=3, full=0.5)
    monkeypatch.setattr("stagewright.steering.carry._WEIGHTS_AT_ONCE", 1)
    torch.testing.assert_close(carry(grid, clean, gain=3, full=0.5), together)


@pytest.mark.parametrize(("labels", "left_in_the_gap"), [(["dog", "a Dog"], 0), (["dog", "cat"], 1)])
def test_only_twins_are_kept_apart(labels, left_in_the_gap):
    boxes = [0, 0, 0.25, 0.25], [0.375, 0, 0.625, 0.25]
    objects = [{"id": n, "label": labels[n], "keys": [{"t": 0, "box": box}]} for n, box in enumerate(boxes)]
    merged = torch.zeros(1, 1, 2, 16, 16)
    merged[..., :4, :10] = 1
    expected = merged.clone()
    expected[..., :4, 4:6] = left_in_the_gap
    carried = carry(LatentGrid(validate_scene({"objects": objects}), 2, 16, 16, 1), merged, apart=1)
    torch.testing.assert_close(carried, expected)


def test_a_changing_pose_of_fine_detail_survives(grid):
    checks = (torch.arange(4)[:, None, None] + torch.arange(16)[:, None] + torch.arange(32)) % 2 * 2 - 1
    clean = torch.from_numpy(grid.cells())[None] * (1.0 + checks)
    assert (carry(grid, clean) - clean).abs().max() < 0.05


@pytest.mark.parametrize("seed", range(30))
def test_only_free_cells_under_a_box_change(seed):
    grid, generator = random_grid(seed), torch.Generator().manual_seed(seed)
    clean = torch.randn(2, 3, grid.frames, grid.height, grid.width, generator=generator)
    free = torch.rand(2, 1, *clean.shape[2:], generator=generator) < 0.7
    carried = carry(grid, clean, free=free)
    assert carried.abs().max() < 4 * clean.abs().max()
    assert not ((carried != clean) & ~(free & torch.from_numpy(grid.cells().any(0)))).any()
    assert not ((carry(grid, clean, free=free, apart=1) != clean) & ~free).any()
