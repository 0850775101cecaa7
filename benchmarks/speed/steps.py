"""A steered step against the plain one, and against the same routing by a dense mask."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass

from harness.inprocess import run_node
from stagewright.host.families import TUNING_KEY

from .dense import with_dense_mask
from .measuring import GPU, Bench, Row, Work, row
from .models import SIZES, Rig, load_family, stepping, wired
from .scenes import crossing_scene


@dataclass(frozen=True)
class Side:
    method: str  # plain; routing alone; default, with contrast and carry too; or dense-mask
    objects: int = 3
    cfg: float = 5.0


_AGAINST = {"plain": "the plain step", "dense-mask": "the same routing by a dense mask"}


def cases_of(family: str) -> dict[str, tuple[Side, Side]]:
    """Ours and its baseline."""
    if family == "joint":  # HunyuanVideo has its guidance built in
        plain, routing, default, dense = (Side(name, cfg=1.0) for name in ("plain", "routing", "default", "dense-mask"))
        steps = {"step/joint": (routing, plain), "step/joint/contrast": (default, plain)}
        return {**steps, "dense-mask/joint": (routing, dense)}
    return {
        f"step/{family}": (Side("default"), Side("plain")),
        # Wan pads every prompt to one length, so its two cases can share a plain step.
        f"step/{family}/30-objects": (Side("default", objects=30), Side("plain", objects=3 if family == "wan" else 30)),
        f"step/{family}/cfg-1": (Side("default", cfg=1.0), Side("plain", cfg=1.0)),
        f"dense-mask/{family}": (Side("routing"), Side("dense-mask")),
    }


def open_side(rig: Rig, side: Side, seed: int) -> AbstractContextManager[Work]:
    scene, model = wired(crossing_scene(side.objects, seed)), rig.model.clone()
    if side.method == "routing":
        model.model_options[TUNING_KEY] = {"contrast": 0.0}
    if side.method == "plain":
        positive = rig.encode(scene.prompt)
    else:
        model, positive = run_node("StagewrightAttention", model=model, clip=rig.clip, scene=scene).args[:2]
    if side.method == "default":
        model = run_node("StagewrightNoiseFlow", model=model, scene=scene)[0]
    if side.method == "dense-mask":
        model = with_dense_mask(rig, scene, positive)
    return stepping(model, positive, rig.encode(""), rig.latent, side.cfg, seed)


def rows(bench: Bench) -> Iterator[Row]:
    # On a CPU a mask changes no kernel, so there it is timed only when asked for.
    dense = GPU or any(prefix.startswith("dense") for prefix in bench.only)
    for family in SIZES:
        cases = {
            case: sides
            for case, sides in cases_of(family).items()
            if bench.wants(case) and (dense or sides[1].method == "plain")
        }
        if cases:
            yield from _family_rows(bench, load_family(family, bench.size), cases)


def _family_rows(bench: Bench, rig: Rig, cases: dict[str, tuple[Side, Side]]) -> Iterator[Row]:
    with ExitStack() as runs:
        steps: dict[Side, Work] = {}
        for side in dict.fromkeys(side for sides in cases.values() for side in sides):
            steps[side] = runs.enter_context(open_side(rig, side, bench.seed))
        records = bench.race(steps)
    for case, (ours, baseline) in cases.items():
        yield row(case, rig.size, records[ours], _AGAINST[baseline.method], records[baseline])
