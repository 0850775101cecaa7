"""ComfyUI's real frontend in headless Chromium, for the tests and the editor's benchmark."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from playwright.sync_api import Browser, ConsoleMessage, sync_playwright

from .server import Server, ServerError

Renderer = Literal["classic", "vue"]
RENDERERS: tuple[Renderer, ...] = ("classic", "vue")
PATIENCE_MS = 60_000
# What a ComfyUI with a fresh user folder, no network and no packs at all puts in the console.
_STOCK_NOISE = (
    "/user.css",
    "/api/userdata",
    "https://huggingface.co/",  # it asks for the sizes of missing models, and its own server forbids that
    "ERR_NAME_NOT_RESOLVED",
    "ComfyApp graph accessed before initialization",
)

_READY = """() => Boolean(
    window.app?.extensionManager?.workflow?.activeWorkflow && window.LiteGraph.registered_node_types.KSampler
    && !window.app.extensionManager.spinner && !document.querySelector("#splash-loader")
)"""
_QUEUE = """() => new Promise(async (resolve) => {
    const listening = new AbortController();
    const finish = (fault) => { listening.abort(); resolve(fault); };
    const on = (name, listener) => app.api.addEventListener(name, listener, { signal: listening.signal });
    on("execution_success", () => finish(null));
    on("execution_error", ({ detail }) => finish(`${detail.node_type}: ${detail.exception_message}`));
    await app.queuePrompt(0);
    if (Object.keys(app.lastNodeErrors ?? {}).length) finish(JSON.stringify(app.lastNodeErrors));
})"""


def frontend_options() -> list[str]:
    """Server options for the frontend in STAGEWRIGHT_FRONTEND, a folder that pip installed another version into."""
    folder = os.environ.get("STAGEWRIGHT_FRONTEND")
    return ["--front-end-root", str(Path(folder).resolve() / "comfyui_frontend_package" / "static")] if folder else []


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH, else Playwright's own. It reaches loopback only. asyncio.run() fails while it is open."""
    with sync_playwright() as playwright:
        # Without a GPU, Chromium's software drawing is several times faster than its emulated one.
        options = ["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=options)
        try:
            yield browser
        finally:
            browser.close()


class Frontend:
    """One open page of a server. `errors` collects uncaught exceptions and the console's errors."""

    def __init__(
        self, browser: Browser, server: Server, renderer: Renderer = "classic", theme: str = "dark", **context: Any
    ) -> None:
        """`context` goes to Playwright's `new_context`."""
        self.server, self.renderer = server, renderer
        self.errors: list[str] = []
        settings = {
            "Comfy.TutorialCompleted": True,
            "Comfy.VueNodes.Enabled": renderer == "vue",
            "Comfy.ColorPalette": theme,
            "Comfy.Minimap.Visible": False,
            "Comfy.Window.UnloadConfirmation": False,
        }
        server.http.post("/api/settings", json=settings).raise_for_status()
        self.page = browser.new_context(**{"viewport": {"width": 1400, "height": 960}, **context}).new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("console", self._note)
        self.page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        self.reload()

    def _note(self, message: ConsoleMessage) -> None:
        line = f"{message.text} ({message.location['url']})"
        if message.type == "error" and not any(noise in line for noise in _STOCK_NOISE):
            self.errors.append(line)

    def reload(self) -> None:
        self.page.goto(self.server.url)
        self.page.wait_for_function(_READY)

    def close(self) -> None:
        self.page.context.close()

    def set_theme(self, theme: str) -> None:
        self.page.evaluate("(theme) => app.extensionManager.setting.set('Comfy.ColorPalette', theme)", theme)

    def load(self, workflow: dict[str, Any]) -> None:
        """Opens a workflow, in the saved or the API format, in a new tab."""
        load = "app.loadGraphData(workflow)" if "nodes" in workflow else "app.loadApiJson(workflow, 'API workflow')"
        self.page.evaluate(f"async (workflow) => {{ await {load}; }}", workflow)

    def export(self) -> dict[str, Any]:
        """The open workflow in both formats: `workflow` as it is saved, and `output` for the API."""
        return self.page.evaluate("async () => JSON.parse(JSON.stringify(await app.graphToPrompt()))")

    def queue(self) -> dict[str, Any]:
        """Runs the open workflow, waits for it, and returns each node's UI output by node id."""
        if fault := self.page.evaluate(_QUEUE):
            raise ServerError(fault.strip())
        return self.page.evaluate("() => JSON.parse(JSON.stringify(app.nodeOutputs))")
