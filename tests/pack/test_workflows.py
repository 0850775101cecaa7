"""The shipped templates, opened and run in the real frontend, with tiny models behind the loaders."""

import itertools
import json
import shutil
from importlib.resources import files
from pathlib import Path

import av
import pytest
from graphvid import tiny

from harness.browser import Frontend, chromium
from harness.install import ROOT, comfyui_path
from harness.server import Server
from harness.workflows import to_prompt
from stagewright.host.graphvid.models import WAYS_FORWARD

TEMPLATES = {path.stem: json.loads(path.read_bytes()) for path in sorted((ROOT / "workflows").glob("*.json"))}
DOWNLOADS = [
    model for each in TEMPLATES.values() for node in each["nodes"] for model in node["properties"].get("models", ())
]
SMALL = {"width": 64, "height": 64, "length": 9, "output_length": 2, "megapixels": 0.02, "takes": 2}
TITLE_PX = 30

_SHRINK = """(small) => {
    for (const node of app.graph.nodes) for (const widget of node.widgets ?? []) {
        const name = node.type === "PrimitiveInt" && widget.name === "value" ? node.title : widget.name;
        if (name in small && widget.value) widget.value = small[name];
    }
}"""
_FAULTS = """() => [
    ...app.graph.nodes.filter((node) => !(node.type in LiteGraph.registered_node_types)).map((node) => node.type),
    ...[...app.graph.links.values()].filter((link) => !LiteGraph.isValidConnection(
        app.graph.getNodeById(link.origin_id).outputs[link.origin_slot].type,
        app.graph.getNodeById(link.target_id).inputs[link.target_slot].type,
    )).map((link) => `link ${link.id}`),
]"""


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    """A server where every download has been made, into the folder that its template names."""
    home = tmp_path_factory.mktemp("templates")
    for model in DOWNLOADS:
        path = home / "models" / model["directory"] / model["name"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(tiny.checkpoint().read_bytes() if model["directory"] == "checkpoints" else b"")
    tiny.write_dataset(home / "datasets" / "my_clips", clips=2)
    (home / "input").mkdir()
    shutil.copy(comfyui_path() / "input" / "example.png", home / "input")
    (home / "custom_nodes").mkdir()
    loaders = Path(__file__).with_name("tiny_loaders.py").read_text()
    (home / "custom_nodes" / "tiny_loaders.py").write_text(f"import sys\nsys.path.append({str(ROOT)!r})\n{loaders}")
    with Server(home) as server, chromium() as browser:
        yield Frontend(browser, server, viewport={"width": 800, "height": 600})


def run(studio, name):
    """Returns the UI output of each kind of node."""
    workflow = TEMPLATES[name]
    studio.load(workflow)
    assert studio.page.evaluate(_FAULTS) == []
    opened = studio.export()
    assert len(opened["workflow"]["links"]) == len(workflow["links"])
    scripted = to_prompt(workflow, studio.server.http.get("/object_info").json())
    assert scripted.keys() == opened["output"].keys()
    for node_id, node in scripted.items():
        assert node["inputs"].items() <= opened["output"][node_id]["inputs"].items()

    if not name.startswith("sandbox"):
        studio.page.evaluate(_SHRINK, SMALL | ({"steps": 2} if name == "graphvid_training" else {}))
    outputs = studio.queue()
    assert studio.errors == []
    assert_tidy(studio.export()["workflow"])  # nodes grow as they show their results
    return {scripted[node_id]["class_type"]: output for node_id, output in outputs.items()}


def assert_tidy(workflow):
    def corners(x, y, width, height, title=0):
        return x, y - title, x + width, y + height

    boxes = [(node["type"], corners(*node["pos"], *node["size"], TITLE_PX)) for node in workflow["nodes"]]
    groups = [corners(*group["bounding"]) for group in workflow["groups"]]
    for (one, a), (other, b) in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], f"{one} overlaps {other}"
    loose = [
        kind
        for kind, (x0, y0, x1, y1) in boxes
        if not any(left <= x0 and top <= y0 and x1 <= right and y1 <= bottom for left, top, right, bottom in groups)
    ]
    assert loose == ["MarkdownNote"]


def assert_plays_in_the_editor(studio, outputs, frames):
    (saved,) = outputs["SaveVideo"]["images"]
    with av.open(studio.server.home / "output" / saved["subfolder"] / saved["filename"]) as video:
        assert len(list(video.decode(video=0))) == frames
    studio.page.locator(f".sw-result video[src*='{saved['filename']}']").wait_for(state="attached")


@pytest.mark.parametrize(
    "name", sorted(TEMPLATES.keys() - {"picture_to_graph", "graphvid_training", "graphvid_sampling"})
)
def test_a_template_makes_a_video(studio, name):
    assert_plays_in_the_editor(studio, run(studio, name), 17 if name.startswith("sandbox") else SMALL["length"])


def test_a_picture_becomes_the_detected_objects(studio):
    outputs = run(studio, "picture_to_graph")
    detected = json.loads(outputs["StagewrightSceneBuilder"]["stagewright_inputs"][0])["detections"]["text"]
    assert [item["label"] for item in json.loads(detected)["objects"]] == ["dog", "cat"]
    assert outputs["StagewrightPreview"]["animated"] == [True]


def test_the_training_template_makes_the_adapter_that_the_sampling_one_names(studio):
    run(studio, "graphvid_training")
    studio.page.evaluate("() => app.refreshComboInNodes()")
    outputs = run(studio, "graphvid_sampling")
    assert "cartoon girl pulls white cloud" in outputs["StagewrightGraphVidSampler"]["text"][0]
    assert_plays_in_the_editor(studio, outputs, tiny.SIZE.frames)


def test_every_template_is_listed_with_a_picture_and_documented(studio):
    assert sorted(studio.server.http.get("/api/workflow_templates").json()["stagewright"]) == sorted(TEMPLATES)
    for name in TEMPLATES:
        assert studio.server.http.get(f"/api/workflow_templates/stagewright/{name}.jpg").is_success
        assert f"`{name}`" in (ROOT / "docs" / "templates.md").read_text(encoding="utf-8")
    assert any(name in WAYS_FORWARD for name in TEMPLATES)


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_loader_links_to_its_file_and_no_video_has_boxes_burnt_in(name):
    for node in TEMPLATES[name]["nodes"]:
        if "Loader" in node["type"] and not node["type"].startswith("Stagewright"):
            assert [model["name"] for model in node["properties"]["models"]] == node["widgets_values"][:1]
        if node["type"] == "StagewrightPreview":
            assert not node["outputs"][0]["links"]


def test_every_download_is_one_of_comfyuis_own():
    folder = files("comfyui_workflow_templates_json") / "templates"
    unseen = {model["url"] for model in DOWNLOADS}
    for path in folder.iterdir():
        if path.name.endswith(".json"):
            text = path.read_text(encoding="utf-8")
            unseen = {url for url in unseen if url not in text}
    assert not unseen
    assert all(model["url"].endswith(f"/{model['name']}") for model in DOWNLOADS)
