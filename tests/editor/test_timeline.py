"""Time: the playhead, keys, spans and easing."""

from pytest import approx

from editor.scenes import BALL, DOG, PUSH, dog_and_ball, scene, thing
from stagewright.scene import solve, validate_scene

DOG_ROW, PUSH_ROW = "[data-row='object 0']", "[data-row='relation 0']"


def times(artist):
    return [key["t"] for key in artist.scene["objects"][0]["keys"]]


def slide(artist, selector, by):
    x, y = artist.middle(selector)
    artist.drag((x, y), (x + artist.on_timeline(by)[0] - artist.on_timeline(0)[0], y))


def test_scrubbing_and_playing_move_the_boxes_and_not_the_scene(artist):
    document = scene(thing("dog", DOG, BALL))
    artist.open(document)
    artist.drag(artist.on_timeline(0.1), artist.on_timeline(0.5))
    assert artist.shown_box("dog") == approx([0.3, 0.575, 0.45, 0.8], abs=1e-5)
    artist.page.keyboard.press("Space")
    artist.page.wait_for_function("() => document.querySelector('.sw-track').ariaValueNow !== '40'")
    artist.click("Pause")
    frame = int(artist.find("[role=slider]").get_attribute("aria-valuenow"))
    assert artist.shown_box("dog")[0] == approx(0.1 + 0.4 * frame / 80, abs=1e-5)
    assert artist.scene == document


def test_keys_are_added_and_dragged_and_never_swallow_each_other(artist):
    artist.open(scene(thing("dog", DOG, BALL)))
    artist.click(artist.on_timeline(0.5, DOG_ROW), click_count=2)
    assert times(artist) == [0, 0.5, 1]
    slide(artist, ".sw-diamond[data-key='1']", -0.25)
    assert times(artist) == [0, 0.25, 1]
    slide(artist, ".sw-diamond[data-key='0']", 0.6)
    assert times(artist) == [19 / 80, 0.25, 1]


def test_easing_shapes_the_move(artist):
    artist.open(scene(thing("dog", DOG, BALL)))
    artist.click(artist.on_timeline(0.5, DOG_ROW))
    artist.editor.get_by_label("Easing").select_option("ease in")
    artist.settle()
    assert artist.scene["objects"][0]["keys"][0]["ease"] == "in"
    assert artist.shown_box("dog")[0] == approx(0.2, abs=1e-5)


def test_visibility_is_dragged(artist):
    artist.open(dog_and_ball())
    slide(artist, f"{DOG_ROW} [data-part=start]", 0.25)
    slide(artist, f"{DOG_ROW} [data-part=end]", -0.1)
    assert artist.scene["objects"][0]["visible"] == [0.25, 0.9]
    assert artist.find(".sw-box.sw-absent").get_attribute("data-object") == "dog"


def test_a_relation_shows_its_solved_span_until_it_is_dragged(artist):
    document = dog_and_ball(PUSH, {"source": "dog", "target": "dog", "action": "jumps"})
    artist.open(document)
    start, end = solve(validate_scene(document), 81).spans[0]
    assert artist.middle(f"{PUSH_ROW} .sw-span")[0] == approx(artist.on_timeline((start + end) / 2)[0], abs=1)
    slide(artist, f"{PUSH_ROW} [data-part=start]", -1 / 8 - start)
    slide(artist, f"{PUSH_ROW} [data-part=end]", 0.25 - end)
    slide(artist, f"{PUSH_ROW} .sw-span", 0.5)
    assert artist.scene["relations"][0]["span"] == [0.5, 0.75]
    artist.click("Time it for me")
    assert artist.scene == document


def test_a_row_reverses_or_deletes_its_relation_in_one_click(artist):
    artist.open(dog_and_ball(PUSH))
    artist.find(PUSH_ROW).hover()
    artist.click("Reverse this relation")
    assert artist.scene["relations"][0]["source"] == "ball"
    artist.click("Delete this relation")
    assert artist.scene == dog_and_ball()


def test_the_middle_button_pans_the_graph(artist):
    artist.open(dog_and_ball())
    x, y = artist.on_stage(0.2, 0.6)
    artist.page.mouse.move(x, y)
    artist.page.mouse.down(button="middle")
    artist.page.mouse.move(x + 60, y, steps=6)
    artist.page.mouse.up(button="middle")
    artist.settle()
    assert artist.on_stage(0.2, 0.6) == approx((x + 60, y), abs=11)
    assert artist.scene == dog_and_ball()


def test_the_wheel_scrolls_a_long_list_and_otherwise_works_the_graph(artist):
    artist.open(scene(*(thing(f"ant{index}", DOG) for index in range(40))))
    view = "() => JSON.stringify([app.canvas.ds.scale, ...app.canvas.ds.offset])"
    before = artist.page.evaluate(view)
    artist.click(artist.on_timeline(0.5, DOG_ROW))
    artist.page.mouse.wheel(0, 2000)
    artist.find("[data-row='object 39']").wait_for()
    assert artist.page.evaluate(view) == before
    artist.page.mouse.move(*artist.on_stage(0.5, 0.2))
    artist.page.mouse.wheel(0, 100)
    artist.page.wait_for_function(f"(before) => ({view})() !== before", arg=before)
