"""What holds for every valid scene, however senseless."""

import random

import numpy as np
import pytest
from scene.shots import scene_of, standing

from stagewright.scene import VERBS, solve, validate_scene
from stagewright.scene.document import MAX_OBJECTS, MAX_RELATIONS
from stagewright.scene.keyframes import EASES, interpolate

pytestmark = pytest.mark.filterwarnings("error")
TAILS = ["", "", "", " left", " up", " by", " from", " and grows", " back and forth", " on the cup", " then jumps"]


def wild_scene(seed):
    rng = random.Random(seed)

    def moment():
        return rng.choice([rng.randrange(101) / 100, rng.randrange(101) / 100, 0, 1])

    def box():
        x, y = rng.choice([(rng.random(), rng.random())] * 5 + [(0.5, 0.5), (-9, 5), (0, 0)])
        width, height = (rng.choice([rng.uniform(0.02, 0.3)] * 8 + [1e-12, 4]) for _ in range(2))
        return [x, y, x + width, y + height]

    def span(chance):
        return sorted([moment(), moment()]) if rng.random() < chance else None

    def thing(index):
        times = rng.choice([{0}, {0}, {0}, {0, 1}, {moment() for _ in range(rng.randint(1, 4))}])
        keys = [{"t": t, "box": box(), "ease": rng.choice(list(EASES))} for t in sorted(times)]
        return {"id": index, "label": rng.choice(["dog", "cup", "7"]), "keys": keys, "visible": span(0.15)}

    def relation():
        action = rng.choice(list(VERBS)) + rng.choice(TAILS)
        return {"source": rng.randrange(count), "target": rng.randrange(count), "action": action, "span": span(0.4)}

    count = rng.randint(1, 5)
    relations = [relation() for _ in range(rng.choice([1, 2, 3, 6, 20]))]
    return validate_scene({"objects": [thing(index) for index in range(count)], "relations": relations})


def check_sound(motion):
    assert np.isfinite(motion.boxes).all() and (motion.boxes[..., 2:] > motion.boxes[..., :2]).all()
    assert abs(motion.boxes).max() < 1000 and np.isfinite(motion.angle).all() and motion.visible.any(axis=1).all()
    assert (np.diff(motion.spans, prepend=0, append=1) >= 0).all()
    assert all(0 <= note.t <= 1 for note in motion.notes)


@pytest.mark.parametrize(
    "seeds", [range(600), pytest.param(range(600, 20_000), marks=pytest.mark.slow)], ids=["quick", "soak"]
)
def test_boxes_are_valid_keys_are_met_and_length_only_samples(seeds):
    times = np.arange(101) / 100
    for seed in seeds:
        scene = wild_scene(seed)
        motion, short = solve(scene, 101), solve(scene, 11)
        check_sound(motion)
        assert np.allclose(short.boxes, motion.boxes[:, ::10], rtol=0, atol=1e-9) and short.notes == motion.notes, seed
        for item, boxes in zip(scene.objects, motion.boxes, strict=True):
            keyed = [round(key.t * 100) for key in item.keys]
            frames = keyed if len(keyed) < 3 else range(keyed[0], keyed[-1] + 1)
            assert np.allclose(boxes[frames], interpolate(item.keys, times[frames]), rtol=0, atol=1e-9), seed


@pytest.mark.parametrize("verb", ["holds", "pushes", "chases", "hits", "circles", "supports"])
def test_a_ring_of_relations_ends(verb):
    objects = {str(index): standing(index / MAX_OBJECTS, 0.5, 0.01, 0.1) for index in range(MAX_OBJECTS)}
    ring = [(name, verb, str((int(name) + 1) % MAX_OBJECTS), [0.3, 1]) for name in objects]
    check_sound(solve(scene_of(objects, *ring), 9))


@pytest.mark.parametrize("verb", ["grows", "pushes"])
def test_the_most_relations_on_one_pair(verb):
    objects = {"a": standing(0.2, 0.5, 0.1, 0.1), "b": standing(0.5, 0.5, 0.1, 0.1)}
    motion = solve(scene_of(objects, *[("a", verb, "b"), ("b", verb, "a")] * (MAX_RELATIONS // 2)), 9)
    check_sound(motion)
    assert any("no time" in note.message or "too little time" in note.message for note in motion.notes)


def test_an_empty_scene():
    motion = solve(scene_of({}), 5)
    assert motion.boxes.shape == (0, 5, 4) and motion.spans.shape == (0, 2) and motion.boxes_by_id() == {}
