import numpy as np
import pytest
import torch
from steering.scenes import random_grid, scene_of

from harness import oracles
from stagewright.steering.grid import LatentGrid
from stagewright.steering.noise import LowPass, flow_noise, mix_bands, reinitialise


def randn(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize("size", [(16, 8, 12), (11, 9, 16), (9, 7, 5), (1, 6, 7)])
@pytest.mark.parametrize("low_pass", [LowPass(), LowPass(0.6, 0.9, 2)])
def test_band_mixing_is_eq_2_to_4_with_a_centred_filter(size, low_pass):
    z, eta = randn(2, 3, *size)
    expected = oracles.mix_bands(z, eta, oracles.butterworth(*size, low_pass.space, low_pass.time, low_pass.order))
    torch.testing.assert_close(mix_bands(z, eta, low_pass.gain(*size), keep_variance=False), expected)
    assert low_pass.gain(*size)[0, 0, 0] == 1


@pytest.mark.parametrize("seed", range(40))
def test_noise_flow_is_eq_6_and_7(seed):
    grid = random_grid(seed)
    noise = randn(3, grid.frames, grid.height, grid.width, seed=seed)
    local = randn(len(grid.boxes), 3, grid.height, grid.width, seed=seed + 1)
    order = grid.back_to_front[:, 0]
    centres = [[(round((y0 + y1) / 2), round((x0 + x1) / 2)) for x0, y0, x1, y1 in grid.boxes[n]] for n in order]
    steps = [np.diff(path, axis=0, prepend=path[:1]).tolist() for path in centres]
    expected = oracles.noise_flow(noise, local[order], torch.from_numpy(grid.cells()[order]), steps)
    assert torch.equal(flow_noise(noise.movedim(0, -1), local.movedim(1, -1), grid).movedim(-1, 0), expected)


def test_an_objects_noise_travels_with_it():
    grid = LatentGrid(scene_of([(0, 0, 0.25, 0.5), (0.75, 0.5, 1, 1)]), 3, 16, 32, 1)
    noise = reinitialise(randn(1, 16, 3, 16, 32), grid, LowPass(2, 2, 8), 1, keep_variance=True)[0]
    assert torch.corrcoef(torch.stack([noise[:, 0, :8, :8].flatten(), noise[:, 2, 8:, 24:].flatten()]))[0, 1] > 0.95


@pytest.mark.parametrize("low_pass", [LowPass(), LowPass(0.5, 0.5, 1), LowPass(1, 1)])
def test_the_default_keeps_the_variance_in_every_band(low_pass):
    grid = LatentGrid(scene_of([(0, 0, 0.2, 0.3), (0.7, 0.6, 1.1, 1)]), 21, 30, 52, 4)
    noise = randn(1, 16, 21, 30, 52)
    half_gain = (low_pass.gain(21, 30, 52) - 0.5).abs() < 0.15

    def power(keep_variance):
        mixed = reinitialise(noise, grid, low_pass, 1, keep_variance)
        return mixed.var() / noise.var(), torch.fft.rfftn(mixed, dim=(2, 3, 4), norm="ortho")[
            ..., half_gain
        ].abs().square().mean()

    assert power(True) == (pytest.approx(1, abs=1e-3), pytest.approx(1, abs=0.15))
    assert power(False)[1] == pytest.approx(0.5, abs=0.1)


def test_a_videos_noise_depends_on_its_own_noise_alone():
    grid = random_grid(1)
    noise = randn(2, 4, grid.frames, grid.height, grid.width)
    state = torch.get_rng_state()
    pair = reinitialise(noise, grid, LowPass(), 1, True)
    assert torch.equal(pair[1:], reinitialise(noise[1:], grid, LowPass(), 1, True))
    assert torch.equal(state, torch.get_rng_state())
