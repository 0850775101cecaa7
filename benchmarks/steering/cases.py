"""The sandbox's cases, and the methods that each one compares."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..sandbox_shots import Shot, Studio, Widgets, random_shots, true_video
from .measures import Method, measure

# The paper gives no values. Own words stay at its largest c, 2; these are the rivals' c and the filter's cut-offs.
MOVI_SWEEP = [(0, 0.25, 0.1), (-1, 0.25, 0.1), (-2, 0.25, 0.1), (0, 0.5, 0.5), (-2, 0.5, 0.5), (-2, 1.0, 1.0)]
SWEEP_SCENES = 16
TUNING_KEY = "stagewright_tuning"


@dataclass(frozen=True)
class Case:
    shots: Mapping[str, Any]  # arguments of random_shots
    methods: Sequence[str] = ("truth", "none", "default")
    sampling: Mapping[str, Any] = field(default_factory=dict)
    from_picture: bool = False
    schedule: str = "flow"


_COMPARED = ("truth", "none", "movi", "default", "family")
CASES = {
    "2 objects": Case({"objects": 2}, _COMPARED),
    "3 objects": Case({"objects": 3}, _COMPARED),
    "4 objects": Case({"objects": 4, "overlap": (0, 30)}),
    "crossing": Case({"objects": 3, "overlap": (50, math.inf)}),
    "twins": Case({"objects": 3, "twins": True}),
    "cfg 1": Case({"objects": 3}, sampling={"cfg": 1.0, "steps": 6}),
    "image": Case({"objects": 3, "entering": False}, ("truth", "none", "default", "paste"), from_picture=True),
    "sd schedule": Case(
        {"objects": 2}, ("none", "noise only", "wide noise only"), {"cfg": 7.5}, schedule="stable-diffusion"
    ),
}


@dataclass(frozen=True)
class Wiring:
    """Each node's widgets, and changes to the sandbox's tuning. With None for those, real Wan's tuning stands."""

    attention: Widgets = field(default_factory=dict)
    noise: Widgets = field(default_factory=dict)
    drag: Widgets = field(default_factory=dict)  # from a picture only
    tuning: Mapping[str, Any] | None = field(default_factory=dict)


WIRINGS = {
    "none": Wiring(None, None, None),
    "default": Wiring(),
    "family": Wiring(tuning=None),
    "route only": Wiring(noise=None, drag=None, tuning={"contrast": 0}),
    "no contrast": Wiring(tuning={"contrast": 0}),
    "no limit": Wiring(tuning={"contrast_limit": math.inf}),
    "no carry": Wiring(tuning={"carry_above": 1}),
    "fixed gain": Wiring(tuning={"carry_gain": 1.15, "carry_full": math.inf}),
    "noise only": Wiring(None, {"method": "MOVi"}, None),
    "wide noise only": Wiring(None, {"method": "MOVi", "cutoff_space": 1.0, "cutoff_time": 1.0}, None),
    "separate prompts": Wiring(attention={"method": "separate prompts"}),
    "strength 0.5": Wiring({"strength": 0.5}, {"strength": 0.5}, {"strength": 0.5}),
    "strength 2": Wiring({"strength": 2}, {"strength": 2}, {"strength": 2}),
    "drag only": Wiring(None, None),
    "no drag": Wiring(drag=None),
}
METHODS = ("truth", "movi", "paste", *WIRINGS)


def filming(studio: Studio, case: Case, wiring: Wiring) -> Method:
    model = studio.model.clone()
    model.model_options[TUNING_KEY] = (
        {} if wiring.tuning is None else {**model.model_options[TUNING_KEY], **wiring.tuning}
    )
    film = functools.partial(studio.film_from_picture, drag=wiring.drag) if case.from_picture else studio.film
    return functools.partial(film, attention=wiring.attention, noise=wiring.noise, model=model, **case.sampling)


def best_movi(studio: Studio, case: Case, shots: Sequence[Shot]) -> tuple[str, Method]:
    sweep = {}
    for rival, space, time in MOVI_SWEEP:
        noise = {"method": "MOVi", "cutoff_space": space, "cutoff_time": time}
        film = filming(studio, case, Wiring({"method": "MOVi", "rival_scale": rival}, noise, None))
        sweep[f"rivals {rival}, cut-offs {space} and {time}"] = functools.cache(film)
    return max(sweep.items(), key=lambda item: measure(item[1], shots[:SWEEP_SCENES], item[0])["iou"] or 0)


def methods_of(
    studio: Studio, case: Case, names: Sequence[str], shots: Sequence[Shot]
) -> Iterator[tuple[str, Method, dict[str, str]]]:
    """Each method's name, its filming, and what else its row should say."""
    for name in names:
        if name == "movi":
            settings, film = best_movi(studio, case, shots)
            yield name, film, {"settings": settings}
        else:
            without_model: dict[str, Method] = {"truth": true_video, "paste": studio.paste}
            yield name, without_model.get(name) or filming(studio, case, WIRINGS[name]), {}


def shots_of(case: Case, count: int, seed: int) -> list[Shot]:
    return list(random_shots(count=count, seed=seed, **case.shots))
