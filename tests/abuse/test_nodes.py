"""Odd scenes through every node that takes one, on a real server."""

import pytest
from abuse.scenes import INVALID, ODD, USABLE, WORDY, pair
from abuse.wiring import faults, node, takers, unclear, workflow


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
    errors = faults(capped, {0: workflow(info, "StagewrightGraphVidSampler", WORDY[case])})
    assert "past the limit" in str(errors[0])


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
