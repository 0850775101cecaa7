"""MOVi's two methods at Wan 1.3B's size, against their equations written out literally."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from comfy.ldm.modules.attention import optimized_attention
from torch import Tensor

from harness import oracles
from stagewright.steering.attention import GroupedAttention, Reweight
from stagewright.steering.grid import LatentGrid
from stagewright.steering.groups import key_counts
from stagewright.steering.noise import LowPass, reinitialise

from .measuring import DEVICE, DTYPE, Bench, Row, Work, row
from .scenes import crossing_scene

_TEXT, _WIDTH, _HEADS = 512, 1536, 12


def _grid(bench: Bench, objects: int, frames: int) -> LatentGrid:
    return LatentGrid(
        crossing_scene(objects, bench.seed), *((3, 8, 12) if bench.size == "tiny" else (frames, 60, 104)), 4
    )


def reweight_sides(grid: LatentGrid, prompt_tokens: int = 64) -> dict[str, Work]:
    """One text attention, with the prompt padded as Wan pads it. Both sides have their groups or factors ready."""
    covers, words = grid.cells((2, 2)).reshape(3, -1), np.arange(_TEXT) // 2 == np.arange(3)[:, None]
    q, k, v = (torch.randn(1, count, _WIDTH, dtype=DTYPE, device=DEVICE) for count in (covers.shape[1], _TEXT, _TEXT))
    k[:, prompt_tokens:], v[:, prompt_tokens:] = k[:, -1:].clone(), v[:, -1:].clone()
    grouped = GroupedAttention(Reweight(2, 0), covers, words, key_counts(k), v, fold=True)
    alpha = oracles.word_factors(torch.from_numpy(covers), torch.from_numpy(words), 2, 0).to(q)
    return {
        "ours": partial(grouped, partial(optimized_attention, heads=_HEADS), q, k, v),
        "literal": partial(oracles.reweight, q, k, v, _HEADS, alpha),
    }


def literal_noise(fresh: Tensor, background: Tensor, local: Tensor, grid: LatentGrid) -> Tensor:
    """Eq. 2-4, 6 and 7. `fresh` and `background` are [C, T, H, W], and `local` is [N, C, H, W]."""
    order, low_pass = grid.back_to_front[:, 0], LowPass()
    centres = np.rint((grid.boxes[order, :, :2] + grid.boxes[order, :, 2:]) / 2).astype(int)[..., ::-1]
    steps = np.diff(centres, axis=1, prepend=centres[:, :1]).tolist()
    flow = oracles.noise_flow(background, local[order], torch.from_numpy(grid.cells()[order]), steps)
    gain = oracles.butterworth(grid.frames, grid.height, grid.width, low_pass.space, low_pass.time, low_pass.order)
    return oracles.mix_bands(flow, fresh, gain)


def noise_sides(grid: LatentGrid) -> dict[str, Work]:
    """A run's whole initial noise, on the CPU, where ComfyUI makes it. Each side draws its own random numbers."""
    fresh = torch.randn(16, grid.frames, grid.height, grid.width)
    local = len(grid.scene.objects), 16, grid.height, grid.width
    return {
        "ours": partial(reinitialise, fresh[None], grid, LowPass(), 1.0, True),
        "literal": lambda: literal_noise(fresh, torch.randn_like(fresh), torch.randn(local), grid),
    }


def rows(bench: Bench) -> Iterator[Row]:
    attention = 3, 21 if bench.size == "full" else 4, "eq. 8 with the map materialised"
    cases: dict[str, tuple[Callable[[LatentGrid], dict[str, Work]], int, int, str]] = {
        "reweight": (reweight_sides, *attention),
        "reweight/no-padding": (partial(reweight_sides, prompt_tokens=_TEXT), *attention),
        "noise": (noise_sides, 3, 21, "per frame, by complex FFT"),
        "noise/30-objects": (noise_sides, 30, 21, "per frame, by complex FFT"),
    }
    for case, (sides, objects, frames, against) in cases.items():
        if bench.wants(case):
            grid = _grid(bench, objects, frames)
            records = bench.race(sides(grid), repeats=2)
            size = f"{8 * grid.width}x{8 * grid.height}x{4 * grid.frames - 3}"
            yield row(case, size, records["ours"], against, records["literal"])
