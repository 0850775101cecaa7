"""How smoothly the editor drags, and how soon it shows solved motion, in a real ComfyUI and Chromium."""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Page

from harness.browser import RENDERERS, Frontend, chromium, frontend_options
from harness.server import Server
from stagewright.scene.verbs import VERBS

FRAMES = 81
# Records when the dragged box was redrawn, when the pointer was let go, and when the editor last came to rest.
_WATCH = """() => {
    const editor = document.querySelector(".sw-editor");
    const watch = (window.watch = { redraws: [], released: 0, rested: 0 });
    editor.addEventListener("pointerup", (event) => (watch.released = event.timeStamp), true);
    new MutationObserver((changes) => {
        if (changes.some(({ target }) => target.matches(".sw-box.sw-chosen"))) watch.redraws.push(performance.now());
    }).observe(editor, { subtree: true, attributeFilter: ["x"] });
    new MutationObserver(() => {
        if (editor.ariaBusy === "false" && watch.rested < watch.released) watch.rested = performance.now();
    }).observe(editor, { attributeFilter: ["aria-busy"] });
}"""
_AT_REST = "() => document.querySelector('.sw-editor[aria-busy=false] .sw-box')?.checkVisibility()"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--objects", type=int, nargs="+", default=[3, 30], help="each has two relations")
    parser.add_argument("--gestures", type=int, default=30)


def random_scene(count: int, chance: random.Random) -> dict[str, Any]:
    objects = []
    for index in range(count):
        x, y, side = chance.uniform(0, 0.85), chance.uniform(0.1, 0.8), chance.uniform(0.05, 0.1)
        key = {"t": 0, "box": [x, y, x + side, y + 1.5 * side]}
        objects.append({"id": f"thing{index}", "label": f"thing {index}", "keys": [key]})
    relations = []
    for verb in chance.choices(list(VERBS.values()), k=2 * count):
        source, other = (item["id"] for item in chance.sample(objects, 2))
        relations.append({"source": source, "target": other if verb.paired else source, "action": verb.name})
    return {"objects": objects, "relations": relations}


def _open(frontend: Frontend, scene: dict[str, Any]) -> None:
    """The editor, at full size, and after it a Scene Preview for the baseline."""
    preview = {"scene": ["1", 0], "width": 832, "height": 480, "length": FRAMES, "fps": 16}
    builder = {"class_type": "StagewrightSceneBuilder", "inputs": {"scene_json": json.dumps(scene)}}
    frontend.load({"1": builder, "2": {"class_type": "StagewrightPreview", "inputs": preview}})
    workflow = frontend.export()["workflow"]
    for node in workflow["nodes"]:
        node["pos"] = [120, 150] if node["type"] == builder["class_type"] else [1000, 150]
    frontend.load({**workflow, "extra": {**workflow["extra"], "ds": {"scale": 1, "offset": [0, 0]}}})
    frontend.page.wait_for_function(_AT_REST)
    frontend.page.evaluate(_WATCH)


def _grab(page: Page) -> tuple[float, float]:
    """Presses on the label that is drawn on top."""
    label = page.locator(".sw-label").last
    label.hover(force=True)
    page.mouse.down()
    box = label.bounding_box()
    assert box
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def _middle(page: Page) -> tuple[float, float]:
    box = page.locator(".sw-frame").bounding_box()
    assert box
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag_rate(page: Page) -> dict[str, float]:
    """Redraws of a dragged box a second, and the page's CPU time for each, while the server solves what it can."""
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_seconds() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    _grab(page)
    x, y = _middle(page)
    page.mouse.move(x - 200, y, steps=30)
    page.evaluate("watch.redraws.length = 0")
    before = cpu_seconds()
    for side in (1, -1, 1):
        page.mouse.move(x + 200 * side, y + 60 * side, steps=100)
    spent, redraws = cpu_seconds() - before, page.evaluate("watch.redraws")
    page.mouse.up()
    page.wait_for_function(_AT_REST)
    return {"fps": 1000 * (len(redraws) - 1) / (redraws[-1] - redraws[0]), "frame_cpu_ms": 1000 * spent / len(redraws)}


def motion_delays(page: Page, gestures: int, chance: random.Random) -> list[float]:
    """Milliseconds from the end of a drag until its solved motion is drawn. The pointer is let go while moving."""
    delays = []
    for _ in range(gestures):
        _grab(page)
        x, y = _middle(page)
        page.mouse.move(x + chance.uniform(-200, 200), y + chance.uniform(-80, 80), steps=8)
        page.mouse.up()
        page.wait_for_function("watch.rested > watch.released")
        delays.append(page.evaluate("watch.rested - watch.released"))
    return delays


def run(arguments: argparse.Namespace) -> Iterator[dict[str, Any]]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        Server(Path(home), ["--cpu", *frontend_options()]) as server,
        chromium() as browser,
    ):
        for renderer in RENDERERS:
            for count in arguments.objects:
                chance = random.Random(arguments.seed)
                frontend = Frontend(browser, server, renderer)
                _open(frontend, random_scene(count, chance))
                dragging = drag_rate(frontend.page)
                delays = motion_delays(frontend.page, arguments.gestures, chance)
                began = time.perf_counter()
                frontend.queue()
                run_ms = 1000 * (time.perf_counter() - began)
                frontend.close()
                case, median = f"{renderer}/{count}-objects", statistics.median(delays)
                slow = statistics.quantiles(delays, n=10)[-1]
                yield {"case": case, "method": "default", **dragging, "motion_ms": median, "motion_ms_p90": slow}
                yield {"case": case, "method": "preview-run", "motion_ms": run_ms, "ratio": run_ms / median}
