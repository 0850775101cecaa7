"""The node and the routes, with no browser."""

import base64
import json

import numpy as np
import pytest

from editor.artist import BUILDER, node
from editor.scenes import BALL, DOG, PUSH, dog_and_ball, patch_of_mask, planner, printed, scene, thing
from harness.server import ServerError
from stagewright.scene import solve, validate_scene
from stagewright.scene.palette import object_colour
from stagewright.scene.verbs import VERBS, find_verb

PLAN, EDITS = scene(thing("fox", DOG), prompt="a fox"), dog_and_ball(PUSH)
PIXELS = {"x": 208, "y": 120, "width": 208, "height": 240}
SOURCES = {
    "3": planner(PLAN),
    "4": node("LoadImage", image="wide.png"),
    "5": node("PrimitiveBoundingBox", **PIXELS),
    **patch_of_mask(),
}


def run(server, text="", **wires):
    """The node's output as text, and its report to the editor."""
    nodes = {"1": node(BUILDER, scene_json=text, **wires), "2": node("PreviewAny", source=["1", 0]), **SOURCES}
    outputs = server.run(nodes)
    return outputs["2"]["text"][0], json.loads(outputs["1"]["stagewright_inputs"][0])


@pytest.mark.parametrize("blank", ["", " \r\n"])
def test_the_plan_is_live_while_there_are_no_edits(server, blank):
    assert run(server, blank, plan=["3", 0])[0] == printed(PLAN)


def test_a_scene_needs_no_wires(server):
    assert run(server, json.dumps(EDITS))[0] == printed(EDITS)


def test_edits_win_and_the_plan_is_only_offered(server):
    output, report = run(server, json.dumps(EDITS), plan=["3", 0])
    assert output == printed(EDITS)
    assert json.loads(report["plan"]["text"]) == PLAN


def test_an_empty_node_says_what_to_do(server):
    with pytest.raises(ServerError, match=r"draw an object, or wire a plan"):
        run(server)


def test_a_damaged_scene_is_never_passed_over_for_the_plan(server):
    with pytest.raises(ServerError, match="scene_json is not valid JSON"):
        run(server, '{"objects": [', plan=["3", 0])


def test_the_scene_takes_the_aspect_of_the_wired_picture(server):
    output, _ = run(server, json.dumps({**EDITS, "aspect": 0.5}), image=["4", 0])
    assert output == printed({**EDITS, "aspect": 832 / 480})


@pytest.mark.parametrize(("source", "box"), [("5", [0.25, 0.25, 0.5, 0.75]), ("9", [0.25, 0.5, 0.5, 0.75])])
def test_boxes_and_masks_become_objects(server, source, box):
    output, report = run(server, image=["4", 0], detections=[source, 0])
    detected = json.loads(report["detections"]["text"])
    assert [item["keys"][0]["box"] for item in detected["objects"]] == [pytest.approx(box)]
    assert output == printed({**detected, "aspect": 832 / 480})


def test_unreadable_detections_stop_only_a_run_that_needs_them(server):
    with pytest.raises(ServerError, match="Wire that picture to image"):
        run(server, detections=["5", 0])
    output, report = run(server, json.dumps(EDITS), detections=["5", 0])
    assert output == printed(EDITS)
    assert "Wire that picture" in report["fault"]


def test_the_route_gives_the_librarys_motion(server):
    document = scene(thing("dog", DOG, depth=-1), thing("ball", BALL, visible=[0.25, 1]), relations=[PUSH])
    answer = server.http.post("/stagewright/solve?frames=33", json=document).json()
    samples = np.frombuffer(base64.b64decode(answer["samples"]), "<f4").reshape(2, 33, 7)
    motion = solve(validate_scene(document), 33)
    np.testing.assert_allclose(samples[..., :4], motion.boxes, atol=1e-6)
    assert (samples[..., 4] == motion.visible).all()
    assert samples[:, 0, 5].tolist() == [1, 0]
    assert answer["spans"] == motion.spans.tolist()


@pytest.mark.parametrize(
    ("body", "frames", "words"),
    [
        (b"\xff\xfe\xfd", 9, "UTF-8"),
        (b"[]", 9, "JSON object"),
        (b" " * (8 * 2**20 + 1), 9, "8 MB"),
        (b'{"objects": []}', 0, "frames is 0"),
    ],
    ids=["bytes", "a list", "too large", "no frames"],
)
def test_the_route_names_faults(server, body, frames, words):
    assert words in server.http.post(f"/stagewright/solve?frames={frames}", content=body).json()["error"]


def test_the_route_bounds_its_answer(server):
    assert server.http.post("/stagewright/solve?frames=999999999", json=EDITS).json()["frames"] == 1001
    assert server.http.post("/stagewright/solve?frames=many", json=EDITS).status_code == 400


def test_every_offered_verb_is_one_that_the_solver_knows(server):
    vocabulary = server.http.get("/stagewright/vocabulary").json()
    assert {"pushes", "carries", "passes behind"} <= set(vocabulary["paired"])
    for kind in ("solo", "paired"):
        assert list(map(find_verb, vocabulary[kind])) == [verb for verb in VERBS.values() if getattr(verb, kind)]
    assert vocabulary["colours"] == list(map(object_colour, range(256)))
