"""Clocks, memory gauges, and the race that gives a row its ratio."""

import gc
import math
import os
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import torch

os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # or the profiler announces every start and stop
GPU = torch.cuda.is_available()
DEVICE, DTYPE = ("cuda", torch.bfloat16) if GPU else ("cpu", torch.float32)
Work = Callable[[], Any]
Row = dict[str, Any]


@dataclass
class Record:
    """One side of a race."""

    peak: int  # bytes
    seconds: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Bench:
    size: str
    runs: int = 1
    seed: int = 0
    only: tuple[str, ...] = ("",)
    cpu_time: bool = False

    def wants(self, case: str) -> bool:
        return case.startswith(self.only)

    def now(self) -> float:
        if GPU:
            torch.cuda.synchronize()
        if not self.cpu_time:
            return time.perf_counter()
        return time.process_time() + os.times().children_user + os.times().children_system

    def time(self, work: Work) -> float:
        start = self.now()
        work()
        return self.now() - start

    def race(self, sides: Mapping[Any, Work], repeats: int = 1) -> dict[Any, Record]:
        """Each side's first call gives its peak memory, and is not timed. Quick work asks for `repeats` of the runs."""
        records = {name: Record(tensor_peak(work)) for name, work in sides.items()}
        gc.collect()
        for run in range(self.runs * repeats):
            # There and back, so that a drifting clock speed favours no side.
            for name in list(sides)[:: -1 if run % 2 else 1]:
                records[name].seconds.append(self.time(sides[name]))
        return records


def tensor_peak(work: Work) -> int:
    """The most bytes of tensors that `work` holds at once, by torch's allocator. Weights do not count."""
    if GPU:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return torch.cuda.max_memory_allocated() - before
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        work()
    assert profile.kineto_results is not None
    events = [event for event in profile.kineto_results.events() if event.name() == "[memory]"]
    return max(accumulate((event.nbytes() for event in sorted(events, key=lambda event: event.start_ns())), initial=0))


def row(case: str, size: str, ours: Record, against: str | None = None, baseline: Record | None = None) -> Row:
    compared: Row = dict.fromkeys(("ratio", "error", "memory_ratio", "baseline_seconds"))
    if baseline:
        ratios = [mine / other for mine, other in zip(ours.seconds, baseline.seconds, strict=False)]
        compared = {
            "ratio": statistics.median(ratios),
            "error": _standard_error(ratios),
            "memory_ratio": ours.peak / baseline.peak if baseline.peak >= 2**20 else None,
            "baseline_seconds": statistics.median(baseline.seconds),
        }
    own = {"seconds": statistics.median(ours.seconds), "peak_mib": ours.peak / 2**20, "runs": len(ours.seconds)}
    return {"case": case, "method": "default", **compared, **own, "against": against, "size": size}


def _standard_error(ratios: list[float]) -> float | None:
    """Of their median. From the quartiles, so that one disturbed run does not decide it."""
    if len(ratios) < 4:
        return None
    low, _, high = statistics.quantiles(ratios)
    return 0.93 * (high - low) / math.sqrt(len(ratios))
