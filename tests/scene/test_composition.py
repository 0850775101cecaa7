import numpy as np
import pytest
from scene.shots import EXAMPLE, FRAMES, Shot, layouts, standing

from stagewright.scene import read_scene, solve

PARK = {item.id: list(item.keys[0].box) for item in read_scene(EXAMPLE).objects}
ROOM = {
    "man": standing(0.1, 0.9, 0.12, 0.55),
    "cup": standing(0.3, 0.9, 0.05, 0.09),
    "table": standing(0.8, 0.9, 0.25, 0.28),
}
ROW = {name: standing(x, 0.8, 0.08, 0.14) for name, x in zip("abc", (0.1, 0.3, 0.6), strict=True)}


def test_the_example_scene():
    motion = solve(read_scene(EXAMPLE), 81)
    dog, ball, cat = motion.boxes
    assert (ball[:33] == ball[0]).all() and dog[32, 2] == pytest.approx(ball[32, 0])
    assert np.allclose(dog[32:, 2], ball[32:, 0]) and ball[-1, 0] > 0.75 and ball[-1, 2] <= 1
    assert (np.diff(dog[:72, 0]) > 0).all() and np.allclose(dog[:, 3], 0.85)
    assert (cat == cat[0]).all() and motion.notes == () and motion.spans.tolist() == [[0.4, 0.9]]


@pytest.mark.parametrize("order", [1, -1])
def test_the_example_told_in_many_words(order):
    story = [("dog", "runs in"), ("dog", "passes in front of", "cat"), ("dog", "pushes", "ball")]
    shot = Shot(PARK, *[*story, ("ball", "rolls right"), ("ball", "grows"), ("cat", "sits")][::order])
    touch = shot.first_touch("dog", "ball")
    assert (shot.boxes["ball"][:touch] == PARK["ball"]).all() and shot.moved("ball")[-1].real > 0.3
    assert shot.area("ball")[-1] > 2 * shot.area("ball")[0] and abs(shot.gap("dog", "ball")[touch + 2 :]).max() < 1e-6
    crossing = shot.gap("dog", "cat") < 0
    assert crossing.any() and (shot.motion.depth[0, crossing] < shot.motion.depth[2, crossing]).all()
    assert shot.is_still("cat") and shot.notes == []


@pytest.mark.parametrize(
    "story",
    [
        [("man", "lifts", "cup"), ("man", "carries", "cup"), ("man", "places on", "table")],
        [("man", "picks up", "cup"), ("cup", "is placed on", "table")],
        [("man", "puts on the table", "cup")],
        [("man", "lifts", "cup", [0.2, 0.4]), ("man", "carries", "cup"), ("cup", "placed on", "table", [0.8, 1])],
        [("cup", "placed on", "table", [0.6, 1]), ("man", "holds", "cup", [0.3, 1])],
    ],
)
@pytest.mark.parametrize("man", [ROOM["man"], standing(0.1, 0.4, 0.1, 0.12)], ids=["whole", "hand"])
def test_lift_carry_place(story, man):
    shot = Shot(ROOM | {"man": man}, *story)
    touch = shot.first_touch("man", "cup")
    assert touch < shot.first_move("cup") and shot.gap("man", "cup")[touch:].max() < 0.02
    assert shot.rests_on("cup", "table") and shot.is_still("table") and shot.notes == []
    assert shot.gap("cup", "table").min() > -0.025
    assert man != ROOM["man"] or np.allclose(shot.boxes["man"][:, 3], 0.9)


def test_what_is_held_goes_along_and_what_is_put_down_stays():
    story = [("man", "lifts", "cup"), ("man", "walks right"), ("man", "puts down", "cup"), ("man", "walks left")]
    shot = Shot({name: ROOM[name] for name in ("man", "cup")}, *story)
    assert shot.moved("cup")[-1] == pytest.approx(0.4) and shot.gap("man", "cup")[-1] > 0.3 and shot.notes == []


def test_what_is_so_in_the_picture_holds_from_the_first_frame():
    objects = ROOM | {"cup": standing(0.16, 0.6, 0.05, 0.09)}
    shot = Shot(objects, ("man", "walks right"), ("man", "holding", "cup"))
    assert np.allclose(shot.moved("cup"), shot.moved("man")) and shot.spans[1] == [0, FRAMES - 1]


def test_a_load_is_taken_off_its_support():
    objects = ROOM | {"cup": standing(0.72, 0.62, 0.05, 0.09)}
    shot = Shot(objects, ("man", "lifting", "cup"), ("table", "supporting", "cup"))
    assert shot.moved("cup")[-1].imag < -0.09 and shot.is_still("table") and shot.notes == []


@pytest.mark.parametrize("spans", [(None, None), ([0.2, 0.5], [0.7, 1]), (None, [0.6, 0.9]), ([0.2, 0.6], None)])
@pytest.mark.parametrize("first", ["pushes", "hits", "throws"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_chain_runs_from_cause_to_effect(spans, first, order):
    shot = Shot(ROW, *[("a", first, "b", spans[0]), ("b", "hits", "c", spans[1])][::order])
    assert shot.first_touch("a", "b") < shot.first_move("b") < shot.first_touch("b", "c") < shot.first_move("c")
    assert abs(np.diff(shot.centre("b")))[shot.first_move("b") : shot.first_touch("b", "c")].min() > 1e-5
    assert shot.moved("c")[-1].real > 0.1 and shot.notes == []


def test_a_throw_finds_its_catcher():
    shot = Shot(ROW, ("c", "catches", "b"), ("a", "throws", "b"))
    assert shot.is_still("c") and shot.gap("b", "c")[-1] < 1e-6 and shot.moved("b").imag.min() < -0.2


def test_a_pursuer_goes_where_its_quarry_goes_later():
    shot = Shot(ROW, ("a", "reaches", "c", [0, 0.9]), ("c", "rises", "c", [0.3, 0.8]))
    assert abs(shot.gap("a", "c")[-1]) < 1e-6 and shot.notes == []


def test_chases_run_together():
    shot = Shot(ROW, ("a", "runs"), ("a", "chases", "b"), ("b", "flees", "a"), ("b", "chases", "c"))
    assert all(shot.moved(name)[120].real > 0.1 for name in "abc")
    assert min(shot.gap("a", "b").min(), shot.gap("b", "c").min()) > -1e-6


def test_two_opposite_edges_are_one_collision():
    mutual = Shot(ROW, ("b", "hits", "c"), ("c", "hits", "b"))
    assert np.array_equal(mutual.motion.boxes, Shot(ROW, ("b", "collides", "c")).motion.boxes)


def test_two_push_one_in_turn_or_together():
    shot = Shot(ROW | {"c": standing(0.9, 0.8, 0.08, 0.14)}, ("a", "kicks", "b"), ("c", "pushes", "b"))
    assert shot.spans[0][1] < shot.spans[1][0] and shot.moved("b").real.max() > shot.moved("b")[-1].real + 0.2
    shot = Shot(ROW, ("a", "carries", "b", [0.4, 1]), ("c", "carries", "b", [0.4, 1]))
    assert max(shot.gap("a", "b")[96:].max(), shot.gap("c", "b")[96:].max()) < 1e-6
    assert shot.moved("b")[-1] == pytest.approx(0.4)


def test_a_pushed_thing_stops_at_a_wall_and_a_wall_stands():
    objects = ROW | {"c": standing(0.55, 0.95, 0.2, 0.9)}
    assert Shot(objects, ("a", "pushes", "b")).gap("b", "c")[-1] == pytest.approx(0, abs=1e-9)
    shot = Shot(objects, ("b", "hits", "c"))
    assert shot.is_still("c") and shot.gap("b", "c")[-1] > 0.1


def test_a_falling_thing_lands_on_what_is_under_it():
    assert Shot(ROOM | {"cup": standing(0.8, 0.2, 0.05, 0.09)}, ("cup", "falls")).rests_on("cup", "table")


def test_a_walker_goes_round_what_is_solid_and_past_what_is_not():
    for layout in layouts(20):
        objects = {"a": np.add(layout["a"], [-0.2, 0] * 2).tolist(), "b": np.add(layout["b"], [0.2, 0] * 2).tolist()}
        free = Shot(objects, ("a", "reaches", "b"))
        if abs(free.moved("a")[-1].real) > 0.35:
            objects["rock"] = free.boxes["a"][120].tolist()
            shot = Shot(objects, ("a", "reaches", "b"))
            assert shot.gap("a", "rock").min() > -0.03 and abs(shot.gap("a", "b")[-1]) < 1e-6 and shot.notes == []
            assert np.array_equal(Shot(objects, ("a", "reaches", "b"), rock={"depth": 1}).boxes["a"], free.boxes["a"])


def test_things_that_swap_sides_miss_each_other():
    shot = Shot({"a": ROW["a"], "b": standing(0.9, 0.8, 0.08, 0.14)}, ("a", "moves right"), ("b", "moves left"))
    assert shot.gap("a", "b").min() > -0.01 and shot.centre("a")[-1].real > shot.centre("b")[-1].real


def test_things_in_a_row_keep_their_order():
    shot = Shot(ROW, *((name, "runs right") for name in "abc"))
    assert min(shot.gap("a", "b").min(), shot.gap("b", "c").min()) > -0.04
    assert all(abs(shot.moved(name).imag).max() < 1e-9 and shot.moved(name)[-1].real > 0.3 for name in "abc")


def test_a_pusher_goes_round_to_push_the_way_asked():
    shot = Shot({"a": ROW["a"], "b": ROW["c"]}, ("a", "pushes to the left", "b"))
    assert shot.moved("b")[-1] == pytest.approx(-0.35) and shot.gap("a", "b").min() > -0.02


@pytest.mark.parametrize(
    ("objects", "story", "extras", "who", "words"),
    [
        ({"a": standing(0.95, 0.8, 0.1, 0.1)}, [("a", "moves right")], {}, "a", "no room"),
        (ROW, [("a", "pushes", "b", [0.5, 1])], {"b": {"visible": [0, 0.2]}}, "b", "not visible"),
        (ROW, [("a", "jumps", "a", [1, 1])], {}, "a", "no time"),
        (ROW, [("a", "pushes", "b", [0.5, 1]), ("b", "sits", "b", [0, 1])], {}, "b", "stay put"),
        (ROW, [("a", "enters")], {}, "a", "in view already"),
    ],
)
def test_what_cannot_happen_is_reported(objects, story, extras, who, words):
    ((name, message),) = Shot(objects, *story, **extras).notes
    assert name == who and words in message


def test_a_push_from_a_drawn_touch_starts_at_once():
    shot = Shot({"a": standing(0.23, 0.8, 0.08, 0.14), "b": ROW["b"]}, ("a", "pushes", "b"))
    assert shot.spans == [[0, FRAMES - 1]] and shot.moved("b")[-1] == pytest.approx(0.35)


def test_one_push_shunts_a_row():
    shot = Shot(ROW, ("a", "pushes", "b"), ("b", "pushes", "c"))
    assert shot.moved("c")[-1].real > 0.3 and max(shot.gap("a", "b")[-1], shot.gap("b", "c")[-1]) < 1e-6


def test_a_thing_in_hand_stays_in_view_and_a_thrown_one_comes_down():
    objects = {"man": standing(0.4, 0.9, 0.12, 0.55), "cup": standing(0.48, 0.6, 0.05, 0.09)}
    assert Shot(objects, ("man", "holds", "cup"), ("man", "runs right")).stays_in_view("cup")
    assert Shot(objects, ("man", "throws", "cup")).boxes["cup"][-1, 3] == pytest.approx(0.9)


@pytest.mark.parametrize("action", ["drives along", "rolls across", "is walking on", "swims in"])
def test_a_place_is_moved_about_in(action):
    shot = Shot({"a": ROW["a"], "road": [0, 0.6, 1, 1]}, ("a", action, "road"))
    assert shot.moved("a")[-1].real > 0.35 and shot.is_still("road") and shot.notes == []


def test_onto_a_table_and_off_again():
    shot = Shot(
        {"cat": ROW["a"], "table": ROOM["table"]}, ("cat", "jumps onto", "table"), ("cat", "jumps off", "table")
    )
    assert shot.rests_on("cat", "table", shot.spans[0][1]) and shot.boxes["cat"][-1, 3] == pytest.approx(0.9)
    assert shot.gap("cat", "table").min() > -0.03
