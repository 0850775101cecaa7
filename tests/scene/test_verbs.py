"""The physical fact that defines each verb, over random layouts. `a` does it to `b`; then the edge is reversed."""

import numpy as np
import pytest
from scene.shots import Shot, layouts

from stagewright.scene import VERBS

FACTS = {}


def fact(*verbs):
    def register(check):
        for verb in verbs:
            FACTS.setdefault(verb, []).append(check)
        return check

    return register


def along(vector, direction):
    return (vector * np.conj(direction)).real / abs(direction)


def outwards(shot, a, b):
    """From `a` to `b`, when the action starts."""
    start = shot.spans[0][0]
    return shot.centre(b)[start] - shot.centre(a)[start]


@fact("push", "pull", "lift", "carry", "throw", "hit", "kick", "press", "ride")
def still_until_touched_and_kept_in_view(shot, a, b):
    assert shot.first_touch(a, b) < shot.first_move(b)
    assert shot.stays_in_view(b)


@fact("push", "hit", "kick")
def sent_away(shot, a, b):
    assert along(shot.moved(b)[-1], outwards(shot, a, b)) > 0.05


@fact("pull")
def drawn_after_the_puller(shot, a, b):
    assert along(shot.moved(b)[-1], outwards(shot, a, b)) < -0.05


@fact("push", "pull", "lift", "hold", "carry", "ride", "put down", "catch", "support", "rest on", "press", "turn")
def together_from_then_on(shot, a, b):
    assert shot.gap(a, b)[shot.spans[0][0] :].max() < 1e-6


@fact("push", "pull", "carry", "hit", "kick", "collide", "bounce off", "reach", "approach", "meet", "chase", "follow")
def never_sunk_into_each_other(shot, a, b):
    assert shot.gap(a, b).min() > -0.02


@fact("hold", "catch", "turn", "reach", "approach", "flee", "bounce off", "circle", "place on", "rest on")
@fact("jump on", "fall on", "jump over", "pass in front of", "pass behind", "go into")
def the_other_is_left_alone(shot, a, b):
    assert shot.is_still(b)


@fact("lift")
def raised(shot, a, b):
    assert shot.moved(b)[-1].imag < -0.09


@fact("put down", "drop")
def lowered(shot, a, b):
    on_the_ground = shot.is_still(b) and abs(shot.boxes[a][-1, 3] - shot.boxes[b][-1, 3]) < 0.05
    assert on_the_ground or (shot.moved(b)[-1].imag > 0.03 and shot.first_touch(a, b) < shot.first_move(b))


@fact("carry", "ride")
def taken_along(shot, a, b):
    start = shot.spans[0][0]
    assert abs(shot.moved(b)[-1]) > 0.2
    assert np.allclose(shot.moved(b)[-1], shot.centre(a)[-1] - shot.centre(a)[start])


@fact("place on", "rest on", "jump on", "fall on", "ride")
def ends_on_top(shot, a, b):
    assert shot.rests_on(a, b)


@fact("get off")
def ends_beside_and_no_higher(shot, a, b):
    assert shot.gap(a, b)[-1] > 0 and shot.boxes[a][-1, 3] >= shot.boxes[b][-1, 3] - 1e-9


@fact("support")
def is_underneath(shot, a, b):
    assert shot.rests_on(b, a) and shot.is_still(a)


@fact("throw")
def flies_in_a_parabola(shot, a, b):
    start, end = shot.spans[0]
    flight = shot.centre(b)[start : end + 1]
    pull = np.diff(flight, 2)
    assert np.allclose(pull, pull[0]) and pull[0].imag > 0 and abs(pull[0].real) < 1e-12
    assert flight.imag.min() < flight[0].imag - 0.1 and abs(flight[-1] - flight[0]) > 0.15


@fact("collide", "bounce off", "hit")
def touch_and_part(shot, a, b):
    assert shot.gap(a, b)[shot.spans[0][0]] < 1e-6 and shot.gap(a, b)[-1] > 0.04


@fact("collide", "meet")
def both_come(shot, a, b):
    touch = shot.first_touch(a, b)
    assert min(abs(shot.moved(a)[touch]), abs(shot.moved(b)[touch])) > 0.02


@fact("press")
def gives_and_springs_back(shot, a, b):
    assert shot.area(b).min() < 0.8 * shot.area(b)[0] and np.allclose(shot.boxes[b][-1], shot.boxes[b][0])


@fact("turn")
def turned(shot, a, b):
    angle = shot.motion.angle["ab".index(b)]
    assert not angle[: shot.first_touch(a, b)].any() and angle[-1] == pytest.approx(2 * np.pi)


@fact("reach", "meet")
def ends_in_touch(shot, a, b):
    assert abs(shot.gap(a, b)[-1]) < 1e-6


@fact("approach")
def ends_close(shot, a, b):
    assert 0.01 < shot.gap(a, b)[-1] < 0.05


@fact("flee")
def gets_away(shot, a, b):
    assert shot.distance(a, b)[-1] > shot.distance(a, b)[0] + 0.1 and shot.stays_in_view(a)


@fact("chase", "follow")
def goes_after(shot, a, b):
    assert abs(shot.moved(b)[-1]) > 0.15 and shot.stays_in_view(b)
    assert along(shot.moved(a)[-1], shot.centre(b)[-1] - shot.centre(a)[0]) > 0.1


@fact("chase")
def closes_in(shot, a, b):
    assert shot.gap(a, b)[-1] < 0.07


@fact("lead")
def is_followed(shot, a, b):
    goes_after(shot, b, a)


@fact("pass in front of", "pass behind", "go into")
def crosses_in_the_right_layer(shot, a, b):
    overlap = shot.gap(a, b) < 0
    front = "ab".index(a if shot.motion.scene.relations[0].action == "pass in front of" else b)
    assert overlap.any() and (shot.motion.back_to_front()[-1, overlap] == front).all()


@fact("pass in front of", "pass behind", "jump over")
def comes_out_beyond(shot, a, b):
    before, after = shot.centre(a)[[0, -1]] - shot.centre(b)[0]
    assert shot.gap(a, b)[-1] > 0 and (before.real * after.real < 0 or before.imag * after.imag < 0)


@fact("go into")
def ends_inside(shot, a, b):
    assert shot.gap(a, b)[-1] < -0.06


@fact("jump over")
def goes_above(shot, a, b):
    level = abs((shot.centre(a) - shot.centre(b)).real).argmin()
    beneath = shot.boxes[a][0, 1] > shot.boxes[b][0, 3]  # it starts under the hurdle, where no arc clears it
    assert beneath or shot.boxes[a][level, 3] < shot.boxes[b][level, 1] + 0.02


@fact("circle")
def goes_once_round(shot, a, b):
    around = np.unwrap(np.angle(shot.centre(a) - shot.centre(b)))
    assert abs(around[-1] - around[0]) > 1.5 * np.pi


SOLO_FACTS = {
    **dict.fromkeys(
        ("move", "walk", "run", "slide", "fly", "swim"),
        lambda shot, way: abs(way[-1].real) > 0.3 and abs(way[-1].imag) < 1e-9,
    ),
    "roll": lambda shot, way: abs(way[-1].real) > 0.3 and shot.motion.angle[0, -1] * way[-1].real > 1,
    "jump": lambda shot, way: way.imag.min() < -0.15 and abs(way[-1]) < 1e-9,
    "bounce": lambda shot, way: np.count_nonzero(np.diff(np.sign(np.diff(way.imag))) < 0) >= 2,
    "fall": lambda shot, way: shot.boxes["a"][-1, 3] > 0.99 and np.diff(way.imag[slice(*shot.spans[0])], 2).min() > 0,
    "rise": lambda shot, way: way[-1].imag < -0.2,
    "sink": lambda shot, way: way[-1].imag > 0.19,
    "circle": lambda shot, way: min(np.ptp(way.real), np.ptp(way.imag)) > 0.2 and abs(way[-1]) < 0.1,
    "go to the centre": lambda shot, way: abs(shot.centre("a")[-1] - (0.5 + 0.5j)) < 1e-9,
    "rotate": lambda shot, way: shot.is_still("a") and np.isclose(shot.motion.angle[0, -1], 2 * np.pi),
    "grow": lambda shot, way: shot.area("a")[-1] > 2 * shot.area("a")[0] and abs(way).max() < 1e-9,
    "shrink": lambda shot, way: shot.area("a")[-1] < shot.area("a")[0] / 2 and abs(way).max() < 1e-9,
    "leave": lambda shot, way: shot.boxes["a"][-1, 2] < 0 or shot.boxes["a"][-1, 0] > 1,
    "enter": lambda shot, way: shot.boxes["a"][-1].min() > 0 and shot.boxes["a"][-1].max() < 1,
    "appear": lambda shot, way: shot.motion.visible[0, [0, -1]].tolist() == [False, True],
    "disappear": lambda shot, way: shot.motion.visible[0, [0, -1]].tolist() == [True, False],
    "stay": lambda shot, way: shot.is_still("a"),
}


def test_every_verb_has_its_fact():
    assert set(FACTS) == {name for name, verb in VERBS.items() if verb.paired and not verb.gait}
    assert set(SOLO_FACTS) == {name for name, verb in VERBS.items() if verb.solo}


@pytest.mark.parametrize("verb", FACTS)
@pytest.mark.parametrize(("a", "b"), ["ab", "ba"], ids=["forwards", "reversed"])
@pytest.mark.parametrize("span", [None, [0.4, 0.9]], ids=["untimed", "timed"])
def test_between_two_objects(verb, a, b, span):
    for layout in layouts(25):
        shot = Shot(layout, (a, verb, b, span))
        assert shot.notes == [], layout
        for check in FACTS[verb]:
            check(shot, a, b)


@pytest.mark.parametrize("verb", SOLO_FACTS)
def test_alone(verb):
    for index, layout in enumerate(layouts(25)):
        box = np.add(layout["a"], [(-1) ** index, 0] * 2).tolist() if verb == "enter" else layout["a"]
        shot = Shot({"a": box}, ("a", verb))
        assert shot.notes == []
        assert SOLO_FACTS[verb](shot, shot.moved("a")), layout
        assert verb in ("enter", "leave", "grow") or shot.stays_in_view("a")


@pytest.mark.parametrize("verb", ["push", "pull", "lift", "carry", "reach", "approach", "meet", "pass behind"])
def test_deliberate_motion_eases_in_and_out(verb):
    for layout in layouts(10):
        speed = abs(np.diff(Shot(layout, ("a", verb, "b")).centre("a")))
        assert max(speed[0], speed[-1]) < 0.1 * speed.max()
