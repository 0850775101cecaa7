"""Odd scenes through every node that takes one, on a real server."""

import re

import pytest
from abuse.scenes import INVALID, NAN, ODD, USABLE, WORDY, pair
from abuse.wiring import faults, inputs_of, node, takers, unclear, workflow


@pytest.fixture(scope="module")
def info(capped_server):
    return capped_server.http.get("/object_info").json()


def sweep(server, info, scene, **changes):
    return faults(server, {name: workflow(info, name, scene, **changes) for name in takers(info)})


def test_the_sweep_finds_the_nodes(info):
    assert {"StagewrightAttention", "StagewrightSceneBuilder", "StagewrightSandboxPicture"} < set(takers(info))


@pytest.mark.parametrize("case", USABLE)
def test_every_node_makes_something_of(capped, info, case):
    assert {name: str(error) for name, error in sweep(capped, info, USABLE[case]).items()} == {}


@pytest.mark.parametrize("case", [pytest.param(case, marks=[pytest.mark.slow] * ("most" in case)) for case in ODD])
def test_every_node_works_or_says_why_not(capped, info, case):
    assert unclear(sweep(capped, info, ODD[case])) == {}


def test_one_frame(capped, info):
    assert unclear(sweep(capped, info, USABLE["ordinary"], length=1)) == {}


@pytest.mark.parametrize("case", WORDY)
def test_no_encoder_is_given_megabytes(capped, info, case):
    errors = sweep(capped, info, WORDY[case])
    assert unclear(errors) == {}
    assert all("past the limit" in str(errors[f"Stagewright{name}"]) for name in ("Attention", "GraphVidSampler"))


def test_a_number_that_comes_by_a_wire_is_held_to_its_range(capped, info):
    prompts = {}
    for name in takers(info):
        for field, (kind, _) in inputs_of(info[name]).items():
            if kind in ("INT", "FLOAT"):
                wrong = node("PrimitiveFloat", value=NAN) if kind == "FLOAT" else node("PrimitiveInt", value=-1)
                prompts[name, field] = workflow(info, name, pair(), **{field: ["wrong", 0]}) | {"wrong": wrong}
    errors = faults(capped, prompts)
    assert [key for key in prompts if not re.search(rf"{key[1]} is (nan|-1)\. Use", str(errors.get(key)))] == []


def test_graphvid_refuses_an_action_that_its_encoder_cannot_read(capped, info):
    (error,) = faults(capped, {0: workflow(info, "StagewrightGraphVidSampler", pair(action="推"))}).values()
    assert "no words for '推'" in str(error)


def test_an_invalid_scene_is_named_by_the_builder(capped):
    end = {"end": node("Finite", value=["it", 0])}
    prompts = {
        case: {"it": node("StagewrightSceneBuilder", scene_json=text)} | end for case, (text, _) in INVALID.items()
    }
    errors = faults(capped, prompts)
    assert unclear(errors) == {}
    assert [case for case, (_, words) in INVALID.items() if words not in str(errors.get(case))] == []
