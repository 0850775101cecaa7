"""What reaches the editor from the rest of the workflow: the picture, the clip, plans, detections and the result."""

import json

import pytest
from pytest import approx

from editor.artist import node
from editor.scenes import BALL, DOG, PUSH, dog_and_ball, patch_of_mask, planner, printed, scene, thing

WIDE = node("LoadImage", image="wide.png")
FOX = scene(thing("fox", BALL), prompt="a fox")
# The colour in the middle of the result, as [red, blue].
COLOUR = """(media) => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(media, 0, 0, 1, 1);
    const [red, , blue] = context.getImageData(0, 0, 1, 1).data;
    return [red > 200, blue > 200];
}"""


def set_widget(artist, node_id, name, value):
    script = (
        "([id, name, value]) => { app.rootGraph.getNodeById(id).widgets.find((w) => w.name === name).value = value; }"
    )
    artist.page.evaluate(script, [node_id, name, value])


def labels(artist):
    return artist.find(".sw-label").all_text_contents()


def frame_aspect(artist):
    frame = artist.find(".sw-frame").bounding_box()
    return frame["width"] / frame["height"]


def test_the_picture_shows_before_any_run_and_follows_its_node(artist):
    artist.open(others={"3": WIDE, "4": node("Reroute", **{"": ["3", 0]})}, image=["4", 0])
    assert frame_aspect(artist) == approx(832 / 480, abs=0.01)
    set_widget(artist, 3, "image", "stills/tall & thin.png [input]")
    artist.find(".sw-frame img[src*=tall]").wait_for()
    artist.settle()
    assert frame_aspect(artist) == approx(0.75, abs=0.01)
    artist.draw("dog", DOG)
    assert artist.scene["aspect"] == 0.75


def test_a_computed_picture_is_fetched_without_running_the_rest(artist, server):
    cropped = node("ImageScale", image=["3", 0], width=200, height=200, crop="center")
    saver = node("SaveImage", images=["4", 0], filename_prefix="must_not_run")
    artist.open(others={"3": WIDE, "4": cropped, "5": saver}, image=["4", 0])
    assert "before the nodes that change it" in artist.find(".sw-notice").inner_text()
    artist.click("Get the picture")
    artist.find(".sw-frame img[src*=temp]").wait_for()
    artist.settle()
    assert frame_aspect(artist) == approx(1, abs=0.01)
    assert artist.texts == [""]
    assert not list(server.home.glob("output/must_not_run*"))


def test_the_clip_and_its_crop_come_from_the_samplers_latent(artist):
    video = {
        "3": WIDE,
        "4": node("StagewrightNoiseFlow", scene=["1", 0]),
        "5": node("PrimitiveInt", value=33),
        "6": node("EmptyHunyuanLatentVideo", width=480, height=480, length=["5", 0]),
        "7": node("KSampler", model=["4", 0], latent_image=["6", 0]),
        "8": node("VAEDecode", samples=["7", 0]),
        "9": node("StagewrightPreview", scene=["1", 0], images=["8", 0]),
        "10": node("CreateVideo", images=["9", 0], fps=24),
    }
    artist.open(dog_and_ball(), video, image=["3", 0])
    assert artist.find(".sw-clip").inner_text() == "33 frames · 24 fps"
    left, width = artist.find(".sw-crop").evaluate("(crop) => [crop.x.baseVal.value, crop.width.baseVal.value]")
    frame_left, frame_width = artist.find(".sw-frame").evaluate(
        "({ style }) => [style.left, style.width].map(parseFloat)"
    )
    assert width / frame_width == approx(480 / 832, abs=1e-4)
    assert left + width / 2 == approx(frame_left + frame_width / 2, abs=0.01)
    set_widget(artist, 5, "value", 49)
    artist.editor.get_by_text("49 frames").wait_for()


def test_a_plan_is_followed_then_edited_and_a_new_one_waits(artist):
    plan = dog_and_ball(PUSH)
    artist.open(others={"3": planner(FOX)}, plan=["3", 0])
    artist.click("Get the plan")
    artist.find(".sw-label[data-object=fox]").wait_for()
    set_widget(artist, 3, "text", json.dumps(plan))
    assert artist.run() == printed(plan)
    assert (labels(artist), artist.texts, artist.find(".sw-live").inner_text()) == (["dog", "ball"], [""], "Live: plan")

    artist.drag(artist.on_stage(0.15, 0.6), artist.on_stage(0.05, 0.6))
    edits = artist.scene
    assert artist.run() == printed(edits) != printed(plan)
    assert artist.find(".sw-live").inner_text() == "Live: your edits"
    assert artist.find(".sw-notice").count() == 0

    set_widget(artist, 3, "text", json.dumps(FOX))
    assert artist.run() == printed(edits)
    assert "A new plan has arrived" in artist.find(".sw-notice").inner_text()
    artist.click("Take a look")
    artist.drag(artist.on_stage(0.52, 0.7), artist.on_stage(0.3, 0.3))
    assert (labels(artist), artist.scene) == (["fox"], edits)
    artist.click("Keep my edits")
    assert (labels(artist), artist.find(".sw-notice").count()) == (["dog", "ball"], 0)

    artist.click("See plan")
    artist.click("Use the plan")
    assert (artist.texts, artist.run()) == ([""], printed(FOX))
    artist.press("Control+z")
    assert (labels(artist), artist.scene) == (["dog", "ball"], edits)


def test_a_plan_that_fails_says_why_in_the_editor(artist):
    artist.open(others={"3": node("StagewrightImport", text="")}, plan=["3", 0])
    artist.click("Get the plan")
    artist.editor.get_by_text("The inputs could not run. text is empty.").wait_for()
    assert artist.button("Get the plan").is_enabled()


def test_undoing_the_first_edit_returns_to_the_plan(artist):
    artist.open(others={"3": planner(FOX)}, plan=["3", 0])
    artist.run()
    artist.click(artist.middle("[aria-label=Prompt]"))
    artist.page.keyboard.type(" runs")
    artist.press("Escape")
    assert artist.scene == {**FOX, "prompt": "a fox runs"}
    artist.press("Control+z")
    assert (artist.texts, labels(artist)) == ([""], ["fox"])


def test_detections_can_be_added_to_edits(artist):
    artist.open(dog_and_ball(), {"3": WIDE, **patch_of_mask()}, image=["3", 0], detections=["9", 0])
    assert artist.page.evaluate("() => app.rootGraph.getNodeById(1).widgets.map(({ name }) => name)") == ["scene_json"]
    artist.run()
    artist.click("1 detected")
    assert [item["keys"][0]["box"] for item in artist.scene["objects"]] == [DOG, BALL, [0.25, 0.5, 0.5, 0.75]]
    assert artist.button("1 detected").count() == 0


@pytest.mark.parametrize(
    ("saver", "media"),
    [
        ({"7": node("CreateVideo", images=["6", 0], fps=8), "8": node("SaveVideo", video=["7", 0])}, "video"),
        ({"7": node("StagewrightPreview", scene=["1", 0], images=["6", 0])}, "canvas"),
        ({"7": node("PreviewImage", images=["6", 0])}, "img"),
    ],
    ids=["video", "animation", "stills"],
)
def test_the_result_plays_under_the_boxes(artist, saver, media):
    # Stands in for a sampler: four red frames and four blue ones, which depend on the scene.
    footage = {
        "3": node("StringLength", string=["2", 0]),
        "4": node("EmptyImage", width=["3", 0], height=128, batch_size=4, color=0xFF0000),
        "5": node("EmptyImage", width=128, height=128, batch_size=4, color=0x0000FF),
        "9": node("ImageBatch", image1=["4", 0], image2=["5", 0]),
        "6": node("ImageScale", image=["9", 0], width=256, height=256),
    }
    artist.open(scene(thing("dog", [0, 0.9, 0.1, 1])), {**footage, **saver})
    artist.run()
    shows = f"""(wanted) => {{
        const media = document.querySelector(".sw-result:not([hidden]) {media}");
        return Boolean(media) && String(({COLOUR})(media)) === String(wanted);
    }}"""
    artist.page.wait_for_function(shows, arg=[True, False])
    artist.click(artist.on_timeline(1))
    artist.page.wait_for_function(shows, arg=[False, True])
    artist.page.keyboard.press("Space")
    artist.page.wait_for_function(shows, arg=[True, False])
    artist.page.keyboard.press("Space")
    artist.click("Result")
    assert not artist.find(".sw-result").is_visible()


def test_a_preview_of_the_plan_alone_is_no_result(artist):
    artist.open(dog_and_ball(), {"3": node("StagewrightPreview", scene=["1", 0], width=64, height=32, length=5)})
    artist.run()
    assert artist.find(".sw-clip").inner_text() == "5 frames · 16 fps"
    assert artist.button("Result").count() == 0


def test_both_themes_are_readable(artist):
    artist.open(dog_and_ball(PUSH))
    lightness = """(editor) => ["color", "backgroundColor"].map((name) =>
        getComputedStyle(editor)[name].match(/\\d+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0))"""
    try:
        artist.frontend.set_theme("light")
        artist.page.wait_for_function(f"() => ({lightness})(document.querySelector('.sw-editor'))[1] > 0.8")
        assert artist.editor.evaluate(lightness)[0] < 0.3
    finally:
        artist.frontend.set_theme("dark")
    text, back = artist.editor.evaluate(lightness)
    assert text > 0.8 > 0.3 > back
