"""Drawing, moving and relating objects."""

import numpy as np
import pytest
from pytest import approx

from editor.artist import TITLE, node
from editor.scenes import BALL, DOG, PUSH, dog_and_ball, printed, scene, thing
from stagewright.scene import solve, validate_scene
from stagewright.scene.palette import object_colour

EXACT = 2e-4  # a tenth of a pixel


def keys(artist, index=0):
    return [(key["t"], key["box"]) for key in artist.scene["objects"][index]["keys"]]


def test_the_test_shot_takes_at_most_20_actions(artist):
    artist.open(others={"3": node("LoadImage", image="wide.png")}, image=["3", 0])
    artist.actions = 3  # the editor's node, the picture's, and the wire between them
    artist.draw("brown dog", (-0.2, 0.55, 0, 0.87))
    artist.draw("red ball", (0.48, 0.72, 0.56, 0.86))
    artist.draw("grey cat", (0.2, 0.38, 0.32, 0.66))
    artist.arrow("brown_dog", "grey_cat")
    artist.click("passes in front of")
    artist.arrow("brown_dog", "red_ball")
    artist.click("pushes")
    artist.arrow("red_ball", "red_ball")
    artist.click("grows")
    artist.click(artist.middle("[aria-label=Prompt]"))
    artist.page.keyboard.type("a brown dog runs past a grey cat and pushes a red ball")
    artist.press("Escape")
    assert artist.actions <= 20

    assert artist.run() == printed(artist.scene)
    motion = solve(validate_scene(artist.scene), 81)
    dog, ball, cat = motion.boxes
    gaps = np.maximum(ball[:, :2] - dog[:, 2:], dog[:, :2] - ball[:, 2:]).max(axis=1)
    travel = (ball[:, 0] + ball[:, 2] - ball[0, 0] - ball[0, 2]) / 2
    touch, departure = np.flatnonzero(gaps < 0.005)[0], np.flatnonzero(abs(travel) > 0.005)[0]
    assert 0 < touch <= departure
    assert travel[-1] > 0.05
    assert ball[-1, 2] - ball[-1, 0] > 1.2 * (ball[0, 2] - ball[0, 0])
    assert dog[0, 2] <= 0
    assert (cat == cat[0]).all()
    passing = (dog[:, 2] > cat[:, 0]) & (dog[:, 0] < cat[:, 2])
    assert passing.any() and (motion.depth[0] < motion.depth[2])[passing].all()


def test_an_empty_editor_says_what_to_do(artist):
    artist.open()
    assert "Drag to draw a box" in artist.editor.inner_text()
    artist.click(artist.on_stage(0.5, 0.5))
    assert artist.texts == [""]


@pytest.mark.parametrize("zoom", [1, 0.6])
def test_editing_is_exact(artist, zoom):
    artist.open()
    artist.page.evaluate(
        "(zoom) => { app.canvas.ds.changeScale(zoom, [120, 150]); app.canvas.draw(true, true); }", zoom
    )
    artist.settle()
    assert artist.editor.evaluate("(e) => e.getBoundingClientRect().width / e.offsetWidth") == approx(zoom, abs=0.01)
    artist.draw("dog", DOG)
    assert keys(artist) == [(0, approx(DOG, abs=EXACT))]
    artist.drag(artist.on_stage(0.2, 0.65), artist.on_stage(0.45, 0.45))
    artist.drag(artist.on_stage(0.55, 0.6), artist.on_stage(0.65, 0.7))
    artist.drag(artist.on_stage(0.35, 0.5), artist.on_stage(0.3, 0.1))
    assert keys(artist) == [(0, approx([0.3, 0.3, 0.65, 0.7], abs=EXACT))]
    artist.click(artist.on_timeline(0.5))
    artist.drag(artist.middle(".sw-box"), artist.on_stage(0.675, 0.5))
    assert keys(artist)[1] == (0.5, approx([0.5, 0.3, 0.85, 0.7], abs=EXACT))


def test_an_arrow_says_where_it_goes_and_the_path_can_be_bent(artist):
    artist.open(scene(thing("dog", DOG)))
    artist.arrow("dog", artist.on_stage(1.0, 0.65))
    assert keys(artist) == [(0, DOG), (1, approx([0.9, 0.5, 1.1, 0.8], abs=EXACT))]
    artist.drag(artist.on_stage(0.6, 0.65), artist.on_stage(0.6, 0.25))
    assert keys(artist)[1] == (0.5, approx([0.5, 0.1, 0.7, 0.4], abs=EXACT))
    artist.drag(artist.middle(".sw-key[data-key='2']"), artist.on_stage(0.9, 0.45))
    assert keys(artist)[2] == (1, approx([0.8, 0.3, 1.0, 0.6], abs=EXACT))
    artist.press("End")
    artist.arrow("dog", artist.on_stage(0.5, 0.8))
    assert [t for t, _ in keys(artist)] == [0, 0.5, 0.75, 1]


def test_modifiers_move_the_whole_path_and_draw_over_an_object(artist):
    artist.open(scene(thing("dog", DOG, BALL)))
    artist.page.keyboard.down("Alt")
    artist.drag(artist.on_stage(0.15, 0.6), artist.on_stage(0.15, 0.4))
    artist.page.keyboard.up("Alt")
    assert [box[1] for _, box in keys(artist)] == approx([0.3, 0.45], abs=EXACT)
    artist.page.keyboard.down("Shift")
    artist.drag(artist.on_stage(0.15, 0.35), artist.on_stage(0.2, 0.4))
    artist.page.keyboard.up("Shift")
    artist.answer("dog")
    assert [item["id"] for item in artist.scene["objects"]] == ["dog", "dog_2"]


def test_relations_are_made_reworded_reversed_and_deleted(artist):
    artist.open(dog_and_ball())
    artist.arrow("dog", "ball")
    artist.press("Escape")
    assert artist.scene["relations"] == []
    artist.arrow("dog", "ball")
    artist.answer("sniffs at")
    assert artist.scene["relations"] == [{**PUSH, "action": "sniffs at"}]
    artist.click(artist.middle(".sw-relation .sw-pill"), click_count=2)
    artist.click("pushes")
    artist.click("Reverse")
    assert artist.scene["relations"] == [{**PUSH, "source": "ball", "target": "dog"}]
    artist.click("Delete the relation")
    assert artist.scene == dog_and_ball()


def test_the_solved_motion_follows_a_drag_before_it_ends(artist):
    artist.open(dog_and_ball(PUSH))
    artist.hold(artist.on_stage(0.55, 0.7), artist.on_stage(0.65, 0.4))
    artist.settle()
    last = artist.find(".sw-path[data-object=dog] .sw-line").get_attribute("points").split()[-1]
    artist.page.mouse.up()
    artist.settle()
    assert artist.find(".sw-path[data-object=dog] .sw-line").get_attribute("points").split()[-1] == last
    artist.click(artist.on_timeline(0.75))
    solved = solve(validate_scene(artist.scene), 81).boxes[:, 60]
    assert [artist.shown_box("dog"), artist.shown_box("ball")] == approx(solved, abs=1e-4)
    assert solved[0] != approx(DOG, abs=0.05)


def test_a_conflict_is_marked_where_and_when_it_occurs(artist):
    document = scene(thing("dog", DOG, DOG), thing("ball", BALL, BALL), relations=[PUSH])
    note = solve(validate_scene(document), 81).notes[0]
    artist.open(document)
    artist.click(artist.middle(".sw-conflict >> nth=0"))
    assert artist.find(".sw-message").inner_text() == note.message
    assert int(artist.find("[role=slider]").get_attribute("aria-valuenow")) == approx(note.t * 80, abs=0.5)
    assert artist.middle(".sw-flag >> nth=0")[0] == approx(artist.on_timeline(note.t)[0], abs=2)


def test_depth_changes_the_drawing_order_and_not_the_colours(artist):
    artist.open(dog_and_ball())
    artist.click(artist.on_stage(0.2, 0.6))
    artist.click("Bring to front")
    drawn = artist.find(".sw-box").evaluate_all(
        "(all) => all.map((box) => [box.dataset.object, box.getAttribute('color')])"
    )
    assert drawn == [["ball", object_colour(1)], ["dog", object_colour(0)]]
    artist.click("Send to back")
    assert solve(validate_scene(artist.scene), 2).back_to_front()[:, 0].tolist() == [0, 1]


def test_delete_removes_the_chosen_item_and_never_the_node(artist):
    artist.open(scene(thing("dog", DOG, [0.7, 0.1, 0.9, 0.4]), thing("ball", BALL), relations=[PUSH]))
    artist.click(TITLE)
    artist.click(artist.middle(".sw-diamond[data-key='1']"))
    artist.press("Delete")
    assert artist.scene == dog_and_ball(PUSH)
    artist.click(artist.middle(".sw-label[data-object=ball]"))
    artist.click("Delete the object")
    assert artist.scene == scene(thing("dog", DOG))
    artist.press("Delete", "Backspace")
    assert artist.scene == scene(thing("dog", DOG))


def test_escape_abandons_a_drag(artist):
    artist.open(dog_and_ball())
    artist.hold(artist.on_stage(0.2, 0.6), artist.on_stage(0.4, 0.2))
    artist.press("Escape")
    artist.page.mouse.up()
    artist.settle()
    assert artist.scene == dog_and_ball()
    assert artist.shown_box("dog") == approx(DOG)


def test_a_pen_draws(artist):
    artist.open()
    pen = artist.page.context.new_cdp_session(artist.page)
    strokes = [("mousePressed", DOG[:2], 1), ("mouseMoved", DOG[2:], 1), ("mouseReleased", DOG[2:], 0)]
    for kind, place, buttons in strokes:
        x, y = artist.on_stage(*place)
        event = {"type": kind, "x": x, "y": y, "button": "left", "buttons": buttons, "clickCount": 1}
        pen.send("Input.dispatchMouseEvent", {**event, "pointerType": "pen", "force": 0.5 * buttons})
    artist.answer("dog")
    assert keys(artist) == [(0, approx(DOG, abs=EXACT))]


def test_the_keyboard_alone_builds_a_scene(artist):
    artist.open()
    artist.editor.focus()
    artist.press("n")
    artist.answer("dog")
    artist.press("Shift+ArrowLeft", "Shift+Alt+ArrowUp", "End", "ArrowDown", ",", "o", "n")
    artist.answer("ball")
    artist.press("PageUp", "a", "Shift+Tab", "ArrowDown", "Tab")
    artist.page.keyboard.type("carry")
    artist.press("ArrowDown", "Enter", "r")
    assert keys(artist) == [(0, [0.35, 0.35, 0.55, 0.6]), (1, [0.35, 0.355, 0.55, 0.605])]
    assert artist.scene["objects"][0]["visible"] == [0, 79 / 80]
    assert artist.scene["relations"] == [{"source": "ball", "target": "dog", "action": "carries"}]


def test_words_are_never_markup(artist):
    markup = '<img src="x"><b>&amp;'
    loud = {**thing("dog", DOG), "label": markup}
    artist.open(scene(loud, relations=[{"source": "dog", "target": "dog", "action": markup}], prompt=markup))
    artist.click(artist.on_stage(0.2, 0.6))
    artist.press("a")
    assert artist.find("img").count() == 0
    for selector in (".sw-label", ".sw-relation", ".sw-inspector", ".sw-rows", ".sw-question"):
        assert markup in artist.find(selector).text_content()


def test_a_full_scene_refuses_another_object(artist):
    full = scene(*(thing(f"ant {index}", DOG) for index in range(256)))
    artist.open(full)
    artist.click("Object")
    assert "at most 256 objects" in artist.find(".sw-notice").inner_text()
    assert artist.scene == full
