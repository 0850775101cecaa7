"""Times solving random scenes, in which every verb is as likely and half the relations have a span."""

import argparse
import random
import statistics
import time
from collections.abc import Iterator
from typing import Any

from stagewright.scene import VERBS, Scene, solve, validate_scene
from stagewright.scene.document import MAX_OBJECTS, MAX_RELATIONS

FRAMES = 121
# Objects and relations. Ten times the first scene would be past the limit on objects, so the second stops at it.
SIZES = ((30, 60), (MAX_OBJECTS, 600), (MAX_OBJECTS, MAX_RELATIONS), (3, 2))


def random_scene(rng: random.Random, objects: int, relations: int) -> Scene:
    def key(t: float) -> dict[str, Any]:
        x, y = rng.uniform(0, 0.85), rng.uniform(0, 0.8)
        return {"t": t, "box": [x, y, x + rng.uniform(0.04, 0.15), y + rng.uniform(0.06, 0.2)]}

    def relation() -> dict[str, Any]:
        verb = rng.choice(list(VERBS.values()))
        source, target = rng.sample(range(objects), 2)
        span = sorted([rng.random(), rng.random()]) if rng.random() < 0.5 else None
        return {"source": source, "target": source if verb.solo else target, "action": verb.name, "span": span}

    paths = rng.choices([[0.0], [0.0, 1.0], [0.0, 0.5, 1.0]], weights=[4, 1, 1], k=objects)
    cast = [{"id": index, "label": "thing", "keys": [key(t) for t in path]} for index, path in enumerate(paths)]
    return validate_scene({"objects": cast, "relations": [relation() for _ in range(relations)]})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scenes", type=int, default=15, help="scenes of each size")


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    rng = random.Random(arguments.seed)
    solve(random_scene(rng, *SIZES[0]), FRAMES)
    timings: dict[tuple[int, int], list[float]] = {size: [] for size in SIZES}
    for _ in range(arguments.scenes):  # sizes take turns, so that a busy machine slows them alike
        for size, times in timings.items():
            scene = random_scene(rng, *size)
            begun = time.process_time()
            solve(scene, FRAMES)
            times.append(1000 * (time.process_time() - begun))
    for (objects, relations), times in timings.items():
        median = statistics.median(times)
        case = f"{objects} objects, {relations} relations"
        ratio = median / statistics.median(timings[SIZES[0]])
        yield {"case": case, "method": "default", "ms": median, "worst_ms": max(times), "ratio": ratio}
