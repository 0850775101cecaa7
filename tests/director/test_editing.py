import json

import numpy as np
import pytest
from director.stand_in import StandIn, chat

from stagewright.director import Brief, direct
from stagewright.errors import StagewrightError
from stagewright.scene import solve, validate_scene

SCENE = validate_scene(
    {
        "prompt": "a brown dog pushes a red ball while a grey cat jumps and a bird flies",
        "aspect": 1.5,
        "objects": [
            {"id": "dog", "label": "brown dog", "keys": [{"t": 0, "box": [0.02, 0.6, 0.2, 0.9]}]},
            {"id": "ball", "label": "red ball", "keys": [{"t": 0, "box": [0.4, 0.75, 0.5, 0.9]}]},
            {"id": "cat", "label": "grey cat", "keys": [{"t": 0, "box": [0.4, 0.3, 0.55, 0.5]}]},
            {
                "id": "bird",
                "label": "bird",
                "depth": 2,
                "visible": [0, 0.8],
                "keys": [{"t": 0, "box": [0, 0, 0.1, 0.1], "ease": "in"}, {"t": 1, "box": [0.9, 0, 1, 0.1]}],
            },
        ],
        "relations": [
            {"source": "dog", "target": "ball", "action": "pushes"},
            {"source": "cat", "target": "cat", "action": "jumps"},
        ],
    }
)
DOG, BALL, CAT, BIRD = SCENE.objects


def edited(edit):
    return direct(Brief("a change", scene=SCENE, reply=json.dumps(edit)), opener=None)


def test_an_edit_that_leaves_every_field_at_its_default_keeps_the_scene():
    assert edited({}) == SCENE
    assert edited({"change": [{"id": "bird", "label": "", "scale": 1, "delay": 0, "move_to": "same"}]}) == SCENE


def test_a_delay_moves_keys_and_actions_and_nothing_else():
    scene = edited({"change": [{"id": "cat", "delay": 0.4}, {"id": "bird", "delay": 0.5}]})
    assert (scene.objects[:3], scene.relations[0], scene.prompt) == ((DOG, BALL, CAT), SCENE.relations[0], SCENE.prompt)
    assert solve(scene, 49).spans[1, 0] > solve(SCENE, 49).spans[1, 0] + 0.2
    bird = scene.objects[3]
    assert ([key.t for key in bird.keys], bird.keys[0].ease, bird.depth, bird.visible) == ([0.5, 1], "in", 2, (0, 0.9))


def test_removing_an_object_takes_its_relations():
    scene = edited({"remove": ["ball"]})
    assert (scene.objects, scene.relations) == ((DOG, CAT, BIRD), SCENE.relations[1:])


def test_a_larger_object_stands_where_it_stood():
    assert np.allclose(edited({"change": [{"id": "ball", "scale": 2}]}).objects[1].keys[0].box, (0.35, 0.6, 0.55, 0.9))


def test_a_new_route_starts_at_the_drawn_box_and_keeps_its_row():
    first, last = edited({"change": [{"id": "cat", "path": ["right"]}]}).objects[2].keys
    assert first.box == CAT.keys[0].box
    assert np.allclose(last.box, (0.83, 0.3, 0.98, 0.5))


def test_a_new_label_reaches_the_prompt():
    assert "while a white tiger jumps" in edited({"change": [{"id": "cat", "label": "white tiger"}]}).prompt


def test_graphvids_list_adds_relations():
    scene = edited([{"src": "cat", "tgt": "bird", "rel": "chases"}])
    assert (scene.objects, scene.relations[-1].action) == (SCENE.objects, "chases")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"remove": ["cow"]}, "'cow', an unknown id"),
        ({"remove_relations": [2]}, "relation 2; there are 2"),
        ({"add": [{"id": "dog", "label": "dog"}]}, "two objects with the id"),
        ({"objects": []}, "not a valid edit"),
    ],
)
def test_a_wrong_edit_says_why(edit, message):
    with pytest.raises(StagewrightError, match=message):
        edited(edit)


def test_a_server_is_shown_the_scene_and_the_change(plan_on):
    with StandIn(chat({"retime_relations": [{"relation": 1, "during": {"start": 0.6, "end": 1}}]})) as server:
        scene = plan_on(server.url, Brief("make the cat jump later", scene=SCENE))
    question = server.bodies[0]["messages"][-1]["content"]
    assert '"number": 1, "source": "cat"' in question
    assert question.endswith("make the cat jump later")
    assert (scene.objects, scene.prompt, scene.relations[1].span) == (SCENE.objects, SCENE.prompt, (0.6, 1))
