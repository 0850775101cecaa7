import numpy as np
import pytest
from scene.shots import Shot, standing

from stagewright.scene import VERBS, find_verb

MEANINGS = {
    "push": ["Pushes", "pushing", "PUSHED", "is pushing", "gets pushed by", "gently nudges", "runs up and pushes"],
    "lift": ["picks up", "picked it up", "lifting", "picks_up"],
    "hold": ["is holding", "held by", "stands holding", "grabbed"],
    "carry": ["carries", "carried", "carrying"],
    "place on": ["placed on", "puts it onto", "places on top of"],
    "put down": ["placing", "sets down"],
    "rest on": ["resting on", "sits on", "is standing on", "lying on"],
    "throw": ["threw", "tosses"],
    "catch": ["caught", "catches"],
    "hit": ["hitting", "runs into", "struck"],
    "collide": ["colliding", "collides with", "crashes into"],
    "press": ["compressing", "presses"],
    "flee": ["runs away from", "fleeing", "fled"],
    "chase": ["runs after", "chasing"],
    "approach": ["walks to", "walks up to", "moves towards", "walks to the left of"],
    "pass in front of": ["walks in front of", "runs past", "passes"],
    "pass behind": ["passes behind", "flies behind"],
    "circle": ["flies around", "orbits", "runs in circles"],
    "jump over": ["leaps over", "jumping over"],
    "move": ["moves left", "starts to move", "left"],
    "walk": ["walks to the right"],
    "rise": ["rises", "rose"],
    "enter": ["runs in", "walks in from the left", "comes into view"],
    "leave": ["walks off", "runs out of the frame", "exits"],
    "grow": ["gets bigger", "walks towards the camera"],
    "stay": ["sits", "stands still", "doesn't move", "does not move", "is resting", "runs in place"],
    None: ["admires", "looks at the fly", "", "123", "推"],
}
PAIR = {"a": standing(0.2, 0.7, 0.1, 0.2), "b": standing(0.5, 0.7, 0.1, 0.2)}
ALONE = {"a": standing(0.5, 0.6, 0.1, 0.2)}


@pytest.mark.parametrize(("action", "name"), [(form, name) for name, forms in MEANINGS.items() for form in forms])
def test_ordinary_forms(action, name):
    assert find_verb(action) is VERBS.get(name)


def test_every_listed_word_finds_its_own_verb():
    for verb in VERBS.values():
        for form in filter(None, (verb.name, *verb.also.split(", "))):
            assert find_verb(form) is verb, form


@pytest.mark.parametrize(
    ("action", "way"),
    [
        ("moves left", -1),
        ("walks to the right", 1),
        ("moves from right to left", -1),
        ("slides left to right", 1),
        ("runs from the left", 1),
        ("rolls leftwards", -1),
        ("rises", -1j),
        ("floats up", -1j),
        ("drifts downward", 1j),
        ("flies to the top right", 1 - 1j),
        ("moves from the top left to the bottom right", 1 + 1j),
        ("moves from the bottom left to the bottom right", 1),
        ("hops to the left", -1),
        ("exits right", 1),
    ],
)
def test_directions(action, way):
    moved = Shot(ALONE, ("a", action)).moved("a")[-1]
    assert abs(moved) > 0.25
    assert complex(np.sign(round(moved.real, 6)), np.sign(round(moved.imag, 6))) == way


@pytest.mark.parametrize(
    ("passive", "active"),
    [("gets pushed by", "pushes"), ("is chased by", "chases"), ("held by", "holds"), ("is moved by", "moves")],
)
def test_the_passive_swaps_the_roles(passive, active):
    assert np.array_equal(Shot(PAIR, ("b", passive, "a")).motion.boxes, Shot(PAIR, ("a", active, "b")).motion.boxes)


def test_pace_and_returning():
    slow, plain = (abs(Shot(ALONE, ("a", action)).moved("a")[-1]) for action in ("slowly walks", "walks"))
    assert slow < 0.6 * plain
    moved = Shot(ALONE, ("a", "moves up and down")).moved("a")
    assert moved.imag.min() < -0.2 and abs(moved[-1]) < 1e-9


def test_one_action_may_string_verbs_together():
    shot = Shot(ALONE, ("a", "rolls right and grows"))
    assert shot.moved("a")[120].real > 0.1 and shot.area("a")[120] > 1.2 * shot.area("a")[0]
    moved = Shot(ALONE, ("a", "walks left, then jumps", "a", [0, 1])).moved("a")
    assert moved[120] == pytest.approx(-0.4) and moved[180].imag < -0.15


def test_an_action_may_name_another_object():
    shot = Shot({"man": PAIR["a"], "red door": PAIR["b"]}, ("man", "walks to the door"))
    assert shot.gap("man", "red door")[-1] == pytest.approx(0.04)


def test_a_label_is_not_taken_for_a_verb():
    shot = Shot({"circle": ALONE["a"]}, ("circle", "circle moves left"))
    assert shot.moved("circle")[-1] == pytest.approx(-0.45)


@pytest.mark.parametrize(("target", "action", "fix"), [("b", "admires", "no known verb"), ("a", "holds", "Join it")])
def test_what_cannot_be_played_moves_nothing_and_is_reported(target, action, fix):
    shot = Shot(PAIR, ("a", action, target, [0.25, 0.5]))
    (note,) = shot.motion.notes
    assert (note.object_id, note.t, note.relation) == ("a", 0.25, 0)
    assert action in note.message and fix in note.message and "25%" in note.message
    assert shot.is_still("a") and shot.is_still("b") and shot.spans == [[60, 120]]
