import itertools
import json
import random

import numpy as np
import pytest
from director.stand_in import PLAN

from stagewright.director import read_reply, summarise
from stagewright.director.instructions import edit_request, plan_request
from stagewright.director.plan import PLACES, SIZES
from stagewright.errors import StagewrightError
from stagewright.scene import solve
from stagewright.scene.verbs import VERBS

CROSSINGS = [["left", "right"], ["right", "left"], ["top", "bottom"], ["bottom", "top"]]


def staged(objects, relations=(), seed=0):
    objects = [{"id": str(index), "label": "thing", "count": 1, **fields} for index, fields in enumerate(objects)]
    relations = [dict(zip(("source", "action", "target"), relation, strict=True)) for relation in relations]
    return solve(read_reply(json.dumps({"objects": objects, "relations": relations}), seed=seed), 49)


def centres(motion):
    return (motion.boxes[..., :2] + motion.boxes[..., 2:]) / 2


def worst_overlap(one, other):
    """[F, 4] twice -> the largest share of the first that the second covers."""
    sides = np.minimum(one[:, 2:], other[:, 2:]) - np.maximum(one[:, :2], other[:, :2])
    return sides.clip(min=0).prod(axis=1).max() / (one[0, 2:] - one[0, :2]).prod()


@pytest.mark.parametrize("paths", list(itertools.combinations_with_replacement([*CROSSINGS, []], 2)))
def test_two_independent_objects_cross_the_frame_and_never_overlap(paths):
    for seed in range(3):
        motion = staged([{"path": path} for path in paths], seed=seed)
        assert np.allclose(motion.boxes[..., 2:] - motion.boxes[..., :2], (0.22, 0.32))
        assert 0 <= motion.boxes.min() < motion.boxes.max() <= 1
        assert worst_overlap(*motion.boxes) == 0
        for path, track in zip(paths, centres(motion), strict=True):
            heading = np.array([cell or 0 for cell in PLACES[path[-1]]]) if path else np.zeros(2)
            assert np.allclose(track[-1] - track[0], heading * (0.74, 0.64))


@pytest.mark.parametrize("count", [2, 3, 5, 12, 40])
def test_a_group_shares_a_label_and_stands_apart(count):
    motion = staged([{"label": "dogs", "count": count}])
    assert [item.label for item in motion.scene.objects] == ["dogs"] * count
    assert max(worst_overlap(*pair) for pair in itertools.combinations(motion.boxes, 2)) < 0.1


@pytest.mark.parametrize("verb", ["push", "pull", "kick", "throw", "carry", "chase", "lift", "meet"])
def test_a_relation_has_room_to_play_and_a_bystander_keeps_clear(verb):
    motion = staged([{}, {"size": "small"}, {}], [("0", verb, "1")])
    assert not motion.notes
    assert np.ptp(centres(motion)[1], axis=0).max() > 0.15
    assert max(worst_overlap(motion.boxes[2], other) for other in motion.boxes[:2]) < 0.05


@pytest.mark.parametrize(("side", "sign"), [("left", -1), ("right", 1)])
def test_a_pusher_starts_on_the_side_that_its_direction_needs(side, sign):
    pusher, ball = centres(staged([{}, {}], [("0", f"push to the {side}", "1")]))[..., 0] * sign
    assert pusher[0] < ball[0] < ball[-1] - 0.25


def test_what_sits_on_something_starts_there():
    cat, table = staged([{}, {"size": "wide"}], [("0", "sits on", "1")]).boxes
    assert np.allclose(cat[:, 3], table[:, 1], atol=1e-3)


def test_entries_and_exits_cross_the_edge():
    motion = staged(
        [{"path": ["off left", "center"]}, {}, {}], [("1", "enter from the right", "1"), ("2", "leave", "2")]
    )
    outside = np.abs(centres(motion) - 0.5).max(axis=2) > 0.5
    assert outside[:, [0, -1]].tolist() == [[True, False], [True, False], [False, True]]
    assert centres(motion)[1, 0, 0] > 1


def test_waypoints_give_a_zig_zag():
    points = [(100, 200), (300, 800), (500, 200), (700, 800), (900, 200)]
    motion = staged([{"waypoints": [{"x": x, "y": y} for x, y in points]}])
    assert np.allclose(centres(motion)[0, ::12], np.array(points) / 1000)


def test_extras_belong_to_the_object_that_they_name():
    extra = {"id": "ball", "waypoints": [], "moving": {"start": 0, "end": 1}, "visible": {"start": 0.5, "end": 1}}
    assert [item.visible for item in read_reply(json.dumps(PLAN | {"extras": [extra]})).objects] == [None, (0.5, 1)]
    with pytest.raises(StagewrightError, match="extras for 'bone'"):
        read_reply(json.dumps(PLAN | {"extras": [extra | {"id": "bone"}]}))
    fields = plan_request("a dog").schema["properties"]
    assert list(fields["objects"]["items"]["properties"]) == ["id", "label", "count", "size", "path"]
    assert list(fields["extras"]["items"]["properties"]) == list(extra)


def test_the_seed_restages_and_repeats():
    scenes = [staged([{"path": path} for path in CROSSINGS[1:3]], seed=seed).scene for seed in (0, 0, *range(1, 6))]
    assert scenes[0] == scenes[1]
    assert len(set(scenes)) > 1


def test_random_plans_make_scenes_that_stay_in_view():
    rng = random.Random(0)
    inside = [place for place in PLACES if not place.startswith("off")]
    verbs = [name for name in VERBS if name not in ("enter", "leave")]
    for _ in range(25):
        objects = [
            {
                "size": rng.choice(list(SIZES)),
                "count": rng.choice((1, 1, 3)),
                "path": rng.sample(inside, rng.randrange(3)),
            }
            for _ in range(rng.randint(1, 4))
        ]
        ids = [str(index) for index in range(len(objects))]
        relations = [(rng.choice(ids), rng.choice(verbs), rng.choice(ids)) for _ in range(rng.randrange(3))]
        scene = staged(objects, relations).scene
        assert len(scene.objects) == sum(item["count"] for item in objects)
        assert relations or all(0 <= edge <= 1 for item in scene.objects for key in item.keys for edge in key.box)


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: f"\ufeff{text}",
        lambda text: text.encode("utf-16"),
        lambda text: f"<think>hmm [1]</think>Sure!\r\n```json\r\n{text}\r\n```",
        lambda text: text.replace('"', "'"),
        lambda text: text.replace('["left"]', '["Left"], "waypoints": null'),
        lambda text: text.replace('"target": "ball"', '"target": "red ball"'),
    ],
)
def test_a_plan_as_it_is_really_pasted(dress):
    assert read_reply(dress(json.dumps(PLAN))) == read_reply(json.dumps(PLAN))


def test_other_formats_fall_to_the_importer():
    scene = read_reply(json.dumps(PLAN))
    assert read_reply(scene.to_json()) == scene
    assert len(read_reply("Cat: (1, 10, 20) (2, 15, 22) Dog: (1, 50, 10) (2, 45, 12)").objects) == 2


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ([{"path": ["yonder"]}], "objects.0.path.0: Input should be 'left'"),
        ([{"id": "a"}, {"id": "a"}], "two objects with the id 'a'"),
        ([{"count": 200}, {"count": 200}], "400 objects, past the limit"),
        ([{"waypoints": [{"x": 0.2, "y": 0.4}]}], "from 0 to 1000"),
        ([{"box": {"left": 0.1, "top": 0.1, "right": 0.5, "bottom": 0.5}}], "from 0 to 1000"),
        ([{"moving": {"start": 0.8, "end": 0.2}}], "start must come before end"),
    ],
)
def test_a_wrong_plan_says_where(objects, message):
    with pytest.raises(StagewrightError, match=message):
        staged(objects)


def test_the_summary_reports_an_unknown_verb():
    summary = summarise(staged([{"id": "cat", "path": ["top left", "top right"]}], [("cat", "ponders", "cat")]).scene)
    note, route, _ = summary.splitlines()
    assert (note.startswith('Note: "ponders"'), route) == (True, "cat: top left to top right")


def test_schemas_keep_to_what_every_server_takes():
    def check(node):
        assert set(node) <= {"type", "enum", "items", "properties", "required", "additionalProperties"}
        if node["type"] == "object":
            assert (node["required"], node["additionalProperties"]) == (list(node["properties"]), False)
        for child in [*node.get("properties", {}).values(), *([node["items"]] if "items" in node else [])]:
            check(child)

    check(plan_request("a dog").schema)
    check(edit_request(staged([{}]), "remove it").schema)


def test_the_examples_in_the_instructions_are_plans():
    examples = [line for line in plan_request("a dog").system.splitlines() if line.startswith("{")]
    assert [len(read_reply(example).objects) for example in examples] == [4, 2]
