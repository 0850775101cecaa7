import pytest
from PIL import Image

from editor.artist import Artist
from harness.browser import RENDERERS, Frontend, chromium, frontend_options
from harness.server import Server


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """A server of the editor's own, because these tests restart it and may swap its frontend."""
    home = tmp_path_factory.mktemp("editor")
    (home / "input" / "stills").mkdir(parents=True)
    Image.new("RGB", (832, 480), "seagreen").save(home / "input" / "wide.png")
    Image.new("RGB", (300, 400), "tan").save(home / "input" / "stills" / "tall & thin.png")
    with Server(home, ["--cpu", *frontend_options()]) as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="package", params=RENDERERS)
def frontend(browser, server, request):
    opened = Frontend(browser, server, request.param, permissions=["clipboard-read", "clipboard-write"])
    yield opened
    opened.close()


@pytest.fixture
def artist(frontend):
    """Every test that uses it also shows that the console stays clean."""
    frontend.errors.clear()
    yield Artist(frontend)
    assert frontend.errors == []
