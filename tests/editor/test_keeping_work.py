"""Nothing that the artist made is lost."""

import json
import random

import pytest
from pytest import approx

from editor.artist import BUILDER, TITLE, node
from editor.scenes import BALL, DOG, PUSH, dog_and_ball, printed, scene, thing
from stagewright.scene import parse_scene

TABS = "app.extensionManager.workflow"


def edited(artist, **others):
    """Opens a scene and makes an edit that only the editor could have saved."""
    artist.open(dog_and_ball(PUSH), **others)
    artist.draw("cat", (0.7, 0.2, 0.85, 0.5))
    return artist.scene


def assert_intact_and_editable(artist, document):
    artist.settle()
    assert artist.scene == document
    assert artist.find(".sw-label").all_text_contents() == ["dog", "ball", "cat"]
    artist.click(artist.on_timeline(0))
    artist.drag(artist.on_stage(0.75, 0.3), artist.on_stage(0.65, 0.3))
    assert artist.scene["objects"][2]["keys"][0]["box"] == approx([0.6, 0.2, 0.75, 0.5], abs=1e-3)


def test_each_gesture_is_one_undo_step_and_edits_after_an_undo_count(artist):
    artist.open(dog_and_ball())

    def hold_an_arrow_key():
        for _ in range(3):
            artist.page.keyboard.down("ArrowUp")
        artist.press("ArrowUp")

    def write_the_prompt():
        artist.click(artist.middle("[aria-label=Prompt]"))
        artist.page.keyboard.type("A dog, a Ball")
        artist.press("Escape")

    gestures = [
        lambda: artist.drag(artist.on_stage(0.15, 0.6), artist.on_stage(0.05, 0.6)),
        hold_an_arrow_key,
        lambda: (artist.arrow("dog", "ball"), artist.click("pushes")),
        write_the_prompt,
        lambda: artist.drag(artist.middle("[data-row='object 1'] [data-part=end]"), artist.on_timeline(0.8)),
    ]
    history = [artist.scene]
    for gesture in gestures:
        gesture()
        assert artist.scene not in history
        history.append(artist.scene)
    for expected in reversed(history[:-1]):
        artist.press("Control+z")
        assert artist.scene == expected
    assert artist.shown_box("dog") == approx(DOG)
    for expected in history[1:4]:
        artist.press("Control+Shift+z")
        assert artist.scene == expected
    artist.draw("cat", (0.7, 0.1, 0.85, 0.3))
    assert artist.run() == printed(artist.scene)
    assert [item["id"] for item in artist.scene["objects"]] == ["dog", "ball", "cat"]


@pytest.mark.parametrize("place", ["stage", "graph"])
def test_undoing_a_later_edit_leaves_the_prompt_alone(artist, place):
    artist.open(dog_and_ball())
    artist.click(artist.middle("[aria-label=Prompt]"))
    artist.page.keyboard.type("a dog")
    artist.drag(artist.on_stage(0.15, 0.6), artist.on_stage(0.15, 0.3))
    if place == "graph":
        artist.click((1150, 760))
    artist.press("Control+z")
    assert artist.scene == {**dog_and_ball(), "prompt": "a dog"}


def test_undo_keeps_the_playhead_the_choice_and_the_focus(artist):
    artist.open(dog_and_ball())
    artist.click(TITLE)
    artist.click(artist.on_timeline(0.5))
    artist.drag(artist.on_stage(0.15, 0.6), artist.on_stage(0.15, 0.3))
    artist.click("Undo")
    assert artist.find("[role=slider]").get_attribute("aria-valuenow") == "40"
    artist.press("Delete")
    assert artist.scene == scene(thing("ball", BALL))


def test_the_large_editor_edits_undoes_and_returns(artist):
    artist.open(dog_and_ball(PUSH))
    small = artist.editor.bounding_box()
    artist.click("Open the large editor")
    assert artist.editor.bounding_box()["width"] > 1.5 * small["width"]
    artist.draw("cat", (0.7, 0.2, 0.85, 0.5))
    artist.click(artist.middle("[aria-label=Prompt]"))
    artist.page.keyboard.type("a cat")
    artist.press("Escape")
    document = artist.scene
    artist.press("Delete")
    assert artist.scene == {**dog_and_ball(PUSH), "prompt": "a cat"}
    artist.press("Control+z")
    assert artist.page.get_by_role("dialog", name="Scene Graph Builder").is_visible()
    artist.press("Escape")
    assert artist.editor.bounding_box() == approx(small, abs=1)
    assert_intact_and_editable(artist, document)


def test_saving_a_server_restart_and_a_reload(artist, server):
    edited(artist, others={"3": node("LoadImage", image="wide.png")}, image=["3", 0])
    server.stop()
    try:
        artist.hold(artist.on_stage(0.15, 0.6), artist.on_stage(0.05, 0.6))
        artist.page.mouse.up()
        artist.editor.get_by_text("not answering").wait_for()
    finally:
        server.start()
    artist.settle()
    document = artist.scene
    assert document["objects"][0]["keys"][0]["box"] == approx([0, 0.5, 0.2, 0.8], abs=1e-3)
    assert artist.find(".sw-notice").count() == 0

    name = f"kept in {artist.frontend.renderer}"
    artist.page.keyboard.press("Control+s")
    artist.page.get_by_role("dialog").get_by_role("textbox").fill(name)
    with artist.page.expect_response(lambda response: "userdata" in response.url and response.request.method == "POST"):
        artist.page.keyboard.press("Enter")
    saved = json.loads((server.home / "user" / "default" / "workflows" / f"{name}.json").read_text())
    assert [json.loads(item["widgets_values"][0]) for item in saved["nodes"] if item["type"] == BUILDER] == [document]
    artist.page.wait_for_function(f"() => {TABS}.activeWorkflow.isPersisted")
    artist.frontend.reload()
    assert_intact_and_editable(artist, document)
    assert artist.find(".sw-frame img").evaluate("(picture) => picture.naturalWidth") == 832
    unanswered = ("net::ERR_", "Failed to fetch")  # what the browser and ComfyUI say of a stopped server
    artist.frontend.errors[:] = [line for line in artist.frontend.errors if not any(s in line for s in unanswered)]


def test_switching_tabs(artist):
    document = edited(artist)
    other = artist.frontend.export()["workflow"]
    next(item for item in other["nodes"] if item["type"] == BUILDER)["widgets_values"] = [""]
    artist.frontend.load({key: value for key, value in other.items() if key != "id"})
    artist.settle()
    artist.draw("fox", DOG)
    artist.page.locator(".workflow-tab").first.click()
    artist.editor.locator(".sw-label[data-object=cat]").wait_for()
    assert_intact_and_editable(artist, document)
    artist.page.locator(".workflow-tab").last.click()
    artist.editor.locator(".sw-label[data-object=fox]").wait_for()
    assert [item["id"] for item in artist.scene["objects"]] == ["fox"]


def test_opening_another_workflow_in_mid_sentence(artist):
    document = edited(artist)
    artist.click(artist.middle("[aria-label=Prompt]"))
    artist.page.keyboard.type("a cat")
    artist.frontend.load({"version": 0.4, "last_node_id": 0, "last_link_id": 0, "nodes": [], "links": []})
    artist.editor.wait_for(state="detached")
    artist.page.locator(".workflow-tab").first.click()
    assert_intact_and_editable(artist, {**document, "prompt": "a cat"})


def test_a_copy_of_the_node_has_the_scene_and_a_life_of_its_own(artist):
    document = edited(artist)
    artist.click(TITLE)
    artist.press("Control+c")
    artist.page.mouse.move(980, 420)
    artist.press("Control+v")
    artist.page.wait_for_function("() => document.querySelectorAll('.sw-label[data-object=cat]').length === 2")
    assert list(map(json.loads, artist.texts)) == [document, document]
    artist.click(artist.on_stage(0.75, 0.3))
    artist.press("Delete")
    assert sorted(len(json.loads(text)["objects"]) for text in artist.texts) == [2, 3]


def test_inside_a_subgraph(artist):
    document = edited(artist, others={"3": node("LoadImage", image="wide.png")}, image=["3", 0])
    artist.click(TITLE)
    artist.page.evaluate(
        """async () => {
            await app.extensionManager.command.execute("Comfy.Graph.ConvertToSubgraph");
            const host = app.rootGraph.nodes.find((node) => node.subgraph);
            app.canvas.openSubgraph(host.subgraph, host);
        }"""
    )
    assert_intact_and_editable(artist, document)
    assert artist.find(".sw-frame img").count() == 1
    artist.press("Control+z")
    assert_intact_and_editable(artist, document)
    assert artist.run() == printed(artist.scene)


def test_the_api_export_runs_headless_and_opens_again(artist, server):
    document = edited(artist)
    exported = artist.frontend.export()["output"]
    assert json.loads(exported["1"]["inputs"]["scene_json"]) == document
    assert server.run(exported)["2"]["text"] == [printed(document)]
    artist.open()
    artist.frontend.load(exported)
    artist.page.evaluate("() => app.extensionManager.command.execute('Comfy.Canvas.FitView')")
    assert_intact_and_editable(artist, document)


def test_a_workflow_dropped_in_from_a_saved_output(artist, server):
    saver = {"3": node("EmptyImage", width=16, height=16), "4": node("SaveImage", images=["3", 0])}
    document = edited(artist, others=saver)
    saved = server.home / "output" / artist.frontend.queue()["4"]["images"][0]["filename"]
    artist.open()
    devtools = artist.page.context.new_cdp_session(artist.page)
    drop = {"x": 1100, "y": 800, "data": {"items": [], "files": [str(saved)], "dragOperationsMask": 1}}
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, **drop})
    artist.editor.locator(".sw-label[data-object=cat]").wait_for()
    assert_intact_and_editable(artist, document)


def test_the_scene_is_copied_and_pasted_as_json(artist):
    document = edited(artist)
    artist.press("Control+c")
    assert json.loads(artist.page.evaluate("() => navigator.clipboard.readText()")) == document
    artist.open()
    artist.click(artist.on_stage(0.5, 0.1))
    artist.press("Control+v")
    artist.editor.locator(".sw-label[data-object=cat]").wait_for()
    artist.page.evaluate("""() => navigator.clipboard.writeText('{"objects": [{"id": "fox"}]}')""")
    artist.press("Control+v")
    artist.editor.get_by_text("Nothing was pasted").wait_for()
    assert_intact_and_editable(artist, document)


@pytest.mark.parametrize(
    ("text", "words"),
    [('{"objects": [{"id": "dog",', "not valid JSON"), ('{"version": 2, "actors": []}', "Update the pack")],
)
def test_a_damaged_or_newer_scene_is_reported_and_left_intact(artist, text, words):
    artist.open(text)
    assert words in artist.find(".sw-sheet .sw-notice").inner_text()
    artist.editor.focus()
    artist.press("n", "Delete")
    assert artist.texts == [text]
    field = artist.editor.get_by_label("The scene as JSON")
    assert field.input_value() == text
    field.fill(json.dumps(dog_and_ball()))
    artist.click("Apply")
    field.wait_for(state="detached")
    assert artist.scene == dog_and_ball()
    artist.press("Control+z")
    assert artist.texts == [text]


@pytest.mark.parametrize("count", [25, pytest.param(300, marks=pytest.mark.slow)])
def test_any_run_of_gestures_leaves_a_valid_scene(artist, count):
    chance = random.Random(count)
    artist.open(scene(thing("dog", DOG, BALL), thing("ball", BALL), relations=[PUSH]))
    keys = ["k", "i", "o", "r", "[", "Delete", "End", "PageDown", "PageDown", "Shift+Alt+ArrowLeft", "Control+z"]
    for _ in range(count):
        handles = artist.find(
            ".sw-box, .sw-socket, .sw-corner, .sw-key, .sw-diamond, .sw-grip, .sw-action"
        ).evaluate_all(
            """(all) => all.map((e) => e.getBoundingClientRect()).map((r) => [r.x + r.width / 2, r.y + r.height / 2])
                .filter((at) => document.elementFromPoint(...at)?.closest(".sw-panel"))"""
        )
        anywhere = [artist.on_stage(chance.uniform(-0.2, 1.2), chance.uniform(0.1, 1)) for _ in range(2)]
        artist.drag(chance.choice([*handles, anywhere[0]]), anywhere[1])
        if artist.find(".sw-question").is_visible():
            artist.answer(chance.choice(["dog", "hits", "猫", "?!"]))
        artist.press(chance.choice(keys))
        if artist.texts[0]:
            shown = [item.label for item in parse_scene(artist.texts[0]).objects]
            assert artist.find(".sw-label").all_text_contents() == shown
