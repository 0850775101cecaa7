import numpy as np
import pytest
from steering.scenes import random_grid, scene_of

from stagewright.steering.grid import LatentGrid


def picture(cells):
    return ["".join("#" if cell else "." for cell in row) for row in cells]


def test_the_first_frame_stands_alone_and_later_ones_sweep():
    grid = LatentGrid(scene_of([(0, 0, 0.1, 0.5), (0.8, 0, 0.9, 0.5)]), 3, 2, 10, 4)
    assert [picture(frame) for frame in grid.cells()[0]] == [
        ["#.........", ".........."],
        [".####.....", ".........."],
        [".....####.", ".........."],
    ]


def test_a_cell_needs_half_the_cover_of_the_best_one():
    assert picture(LatentGrid(scene_of([(0.17, 0, 0.56, 1)]), 1, 1, 10, 4).cells()[0, 0]) == ["..####...."]
    assert picture(LatentGrid(scene_of([(0, 0, 1e-300, 1e-300)]), 1, 1, 3, 4).cells()[0, 0]) == ["#.."]


def test_tokens_at_odd_sizes_reach_past_the_frame():
    grid = LatentGrid(scene_of([(0.55, 0.95, 1, 1)]), 1, 5, 9, 4)
    assert picture(grid.cells((2, 2))[0, 0]) == [".....", ".....", "..###"]


def test_a_nearer_box_takes_the_overlap_unless_that_hides_the_other():
    scene = scene_of([(0, 0, 0.6, 1)], [(0.6, 0, 0.8, 1)], [(0.4, 0, 1, 1)])
    grid = LatentGrid(scene, 1, 1, 5, 1)
    assert [picture(own[0])[0] for own in grid.unhidden(grid.cells())] == ["##...", "...#.", "..###"]


@pytest.mark.parametrize("seed", range(60))
def test_an_object_owns_cells_exactly_while_it_shows_and_only_under_its_box(seed):
    grid = random_grid(seed)
    for patch in (1, 2):
        cells = grid.cells((patch, patch))
        for n, t in np.ndindex(cells.shape[:2]):
            frames = range(max(0, (t - 1) * grid.stride + 1), t * grid.stride + 1)
            boxes = [grid.motion.boxes[n, f] for f in frames if grid.motion.visible[n, f]]
            boxes = [
                b * [grid.width, grid.height, grid.width, grid.height] / patch
                for b in boxes
                if max(b[:2]) < 1 and min(b[2:]) > 0
            ]
            assert cells[n, t].any() == grid.unhidden(cells)[n, t].any() == bool(boxes)
            for y, x in np.argwhere(cells[n, t]):
                assert any(x0 <= x + 1 and x <= x1 and y0 <= y + 1 and y <= y1 for x0, y0, x1, y1 in boxes)
