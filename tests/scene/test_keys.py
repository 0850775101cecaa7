import numpy as np
import pytest
from scene.shots import Shot, scene_of, standing

from stagewright.errors import StagewrightError
from stagewright.scene import solve, validate_scene


def at(x, ground=0.8, size=0.1):
    return standing(x, ground, size, size)


@pytest.mark.parametrize(
    ("ease", "shares"),
    [
        ("linear", [0.25, 0.5]),
        ("in", [0.0625, 0.25]),
        ("out", [0.4375, 0.75]),
        ("in_out", [0.15625, 0.5]),
        ("hold", [0, 0]),
    ],
)
def test_easing_between_keys_that_hold_before_and_after(ease, shares):
    keys = [{"t": 0.75, "box": [1, 0, 2, 1]}, {"t": 0.25, "box": [0, 0, 1, 1], "ease": ease}]
    left = solve(validate_scene({"objects": [{"id": "a", "label": "a", "keys": keys}]}), 9).boxes[0, :, 0]
    assert left[[0, 2, 3, 4, 6, 8]].tolist() == [0, 0, *shares, 1, 1]


def test_visibility_includes_its_ends_and_is_never_lost_between_frames():
    spans = {"a": {"visible": [0.25, 0.5]}, "b": {"visible": [0.68, 0.7]}}
    motion = solve(scene_of({"a": at(0.2), "b": at(0.5)}, **spans), 5)
    assert motion.visible.tolist() == [[False, True, True, False, False], [False, False, False, True, False]]
    assert motion.boxes_by_id()["b"] == [None, None, None, [0.45, 0.7, 0.55, 0.8], None]


def test_larger_depth_is_behind_and_later_objects_are_in_front():
    motion = solve(scene_of(dict.fromkeys("abc", at(0.5)), c={"depth": 2}), 1)
    assert motion.back_to_front()[:, 0].tolist() == [2, 0, 1]


@pytest.mark.parametrize(
    ("aspect", "box"), [(1, [0, 0.25, 1, 0.75]), (4, [0.25, 0, 0.75, 1]), (2, [0.25] * 2 + [0.75] * 2)]
)
def test_the_centre_crop(aspect, box):
    scene = scene_of({"a": [0.25, 0.25, 0.75, 0.75]})
    assert solve(scene.model_copy(update={"aspect": 2}), 1).cropped(aspect).boxes[0, 0].tolist() == box
    assert solve(scene, 1).cropped(aspect).boxes[0, 0].tolist() == [0.25, 0.25, 0.75, 0.75]


@pytest.mark.parametrize("frames", [0, -1, 10_001])
def test_a_bad_length_is_refused(frames):
    with pytest.raises(StagewrightError, match="Use 1 to 10,000"):
        solve(scene_of({}), frames)


@pytest.mark.parametrize("verb", ["pushes", "pulls", "carries", "kicks", "throws"])
@pytest.mark.parametrize("span", [None, [0.4, 0.9], [0, 1]])
@pytest.mark.parametrize("goal", [at(0.8, 0.9, 0.16), at(0.25, 0.6)])
def test_a_second_key_is_a_destination_and_waits_for_the_touch(verb, span, goal):
    shot = Shot({"dog": at(0.1), "ball": {0: at(0.5), 1: goal}}, ("dog", verb, "ball", span))
    touch = shot.first_touch("dog", "ball")
    assert (shot.boxes["ball"][:touch] == at(0.5)).all() and np.allclose(shot.boxes["ball"][-1], goal, atol=1e-12)
    assert verb in ("kicks", "throws") or shot.gap("dog", "ball")[shot.spans[0][0] :].max() < 1e-6
    assert shot.notes == []


def test_a_destination_ends_the_last_of_several_acts():
    shot = Shot({"man": at(0.1), "cup": {0: at(0.3), 1: at(0.8)}}, ("man", "lifts", "cup"), ("man", "carries", "cup"))
    assert shot.moved("cup")[shot.spans[0][1]] == pytest.approx(-0.22j) and shot.moved("cup")[-1] == pytest.approx(0.5)


@pytest.mark.parametrize("verb", ["jumps", "bounces"])
def test_a_leap_to_a_destination_leaves_the_ground(verb):
    moved = Shot({"frog": {0: at(0.2), 1: at(0.8)}}, ("frog", verb)).moved("frog")
    assert moved.imag.min() < -0.2 and moved[-1] == pytest.approx(0.6)


@pytest.mark.parametrize("path", [{0: at(0.5), 0.4: at(0.5), 0.9: at(0.8, 0.6)}, {0.4: at(0.5), 0.9: at(0.8, 0.6)}])
def test_the_pusher_fits_a_keyed_ball(path):
    shot = Shot({"dog": at(0.1), "ball": path}, ("dog", "pushes", "ball"))
    assert np.array_equal(shot.boxes["ball"], Shot({"ball": path}).boxes["ball"])
    assert shot.spans == [[96, 216]] and abs(shot.gap("dog", "ball")[96:]).max() < 1e-6 and shot.notes == []


@pytest.mark.parametrize("span", [None, [0.5, 1], [0, 1]])
@pytest.mark.parametrize("verb", ["pushes", "kicks", "carries"])
def test_the_ball_fits_a_keyed_pusher(verb, span):
    path = {0: at(0.1), 1: at(0.8)}
    shot = Shot({"dog": path, "ball": at(0.5)}, ("dog", verb, "ball", span))
    assert np.array_equal(shot.boxes["dog"], Shot({"dog": path}).boxes["dog"])
    assert shot.first_touch("dog", "ball") < shot.first_move("ball") and shot.gap("dog", "ball").min() > -0.005
    assert shot.moved("ball")[-1].real > 0.39 and shot.notes == []


def test_a_pusher_that_turns_back_leaves_the_ball():
    shot = Shot({"dog": {0: at(0.1), 0.6: at(0.6), 1: at(0.1)}, "ball": at(0.5)}, ("dog", "pushes", "ball"))
    assert shot.moved("ball")[-1] == pytest.approx(0.2)


@pytest.mark.parametrize("last", [at(0.4), at(0.2, 0.4)], ids=["at the ball", "elsewhere"])
def test_an_object_is_free_after_its_last_key(last):
    shot = Shot({"dog": {0: at(0.1), 0.3: last}, "ball": at(0.5)}, ("dog", "pushes", "ball"))
    assert np.allclose(shot.boxes["dog"][72], last) and shot.moved("ball")[-1] == pytest.approx(0.35)
    assert shot.gap("dog", "ball")[-1] < 0.003 and shot.notes == []


def test_entering_to_a_later_key():
    shot = Shot({"dog": {0.5: at(0.4)}}, ("dog", "enters from the right"))
    assert shot.boxes["dog"][0, 0] > 1 and (shot.boxes["dog"][120:] == at(0.4)).all() and shot.notes == []


@pytest.mark.parametrize(
    ("objects", "relation", "who", "t", "words"),
    [
        ({"a": {0: at(0.1), 1: at(0.1, 0.3)}}, ("a", "pushes", "b", [0.5, 1]), "a", 0.5, "does not reach b: its keys"),
        ({"b": {0: at(0.5), 1: at(0.5)}}, ("a", "pushes", "b", [0.5, 1]), "b", 0.5, "follows its keys"),
        ({"a": {0: at(0.1), 1: at(0.3)}}, ("a", "moves left", "a", [0.25, 1]), "a", 0.25, "follows its keys"),
        ({"a": {0: at(0.1), 1: at(0.3)}}, ("a", "grows", "a", [0.25, 1]), "a", 0.25, "follows its keys"),
        ({"a": {0: at(0.1), 1: at(0.3)}}, ("a", "reaches", "b", [0, 1]), "a", 1, "does not reach b"),
        ({"b": {0: at(0.5), 0.5: at(0.7), 1: at(0.8)}}, ("a", "pushes", "b", [0.5, 1]), "b", 0, "before a touches"),
    ],
)
def test_keys_win_and_the_conflict_is_reported(objects, relation, who, t, words):
    objects = {"a": at(0.1), "b": at(0.5)} | objects
    shot = Shot(objects, relation)
    (note,) = shot.motion.notes
    assert (note.object_id, note.t) == (who, t) and words in note.message
    assert np.array_equal(shot.boxes[who], Shot(objects).boxes[who]) and np.array_equal(
        shot.boxes["b"], Shot(objects).boxes["b"]
    )


@pytest.mark.parametrize("action", ["walks", "runs right", "grows"])
def test_keys_that_do_what_the_verb_says_are_no_conflict(action):
    path = {"a": {0: at(0.1), 0.6: at(0.6, size=0.2)} if action != "grows" else {0: at(0.1), 1: at(0.6, size=0.2)}}
    shot = Shot(path, ("a", action))
    assert shot.notes == [] and np.array_equal(shot.boxes["a"], Shot(path).boxes["a"])


@pytest.mark.parametrize("span", [None, [0.4, 1]])
@pytest.mark.parametrize("stop", [0.4, 0.7], ids=["at the ball", "beyond it"])
def test_arrows_drawn_for_both_the_pusher_and_the_ball(stop, span):
    objects = {"dog": {0: at(0.1), 1: at(stop)}, "ball": {0: at(0.5), 1: at(0.8)}}
    shot = Shot(objects, ("dog", "pushes", "ball", span))
    assert shot.first_touch("dog", "ball") < shot.first_move("ball") < 130 and shot.gap("dog", "ball").min() > -0.005
    assert np.allclose(shot.motion.boxes[:, -1], [at(stop), at(0.8)]) and shot.notes == []


@pytest.mark.parametrize("stop", [0.4, 0.7])
def test_a_keyed_path_passes_in_front_whenever_it_crosses(stop):
    objects = {"dog": {0: at(0.1), 1: at(stop)}, "ball": at(0.5), "cat": at(0.25, 0.75)}
    shot = Shot(objects, ("dog", "pushes", "ball"), ("dog", "passes in front of", "cat"))
    crossing = shot.gap("dog", "cat") < 0
    assert crossing.any() and (shot.motion.depth[0, crossing] < 0).all()
    assert shot.moved("ball")[-1].real > 0.25 and shot.notes == []
