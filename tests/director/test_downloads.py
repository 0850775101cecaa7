"""Against a stand-in for the hub on loopback, which holds back the second half of its file."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from stagewright.director.downloads import Download
from stagewright.director.progress import silent
from stagewright.errors import StagewrightError

HALF = bytes(2 * constants.DOWNLOAD_CHUNK_SIZE)
MODEL = Download("someone/model", 2 * len(HALF) / 1e9, ["model.safetensors"])


class Cancelled(BaseException):
    """As ComfyUI's is."""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if MODEL.repository in self.path else 404)
        for name, value in {"Content-Length": 2 * len(HALF), "ETag": '"abc"', "X-Repo-Commit": "0" * 40}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.server.fetches += 1
        self.do_HEAD()
        self.wfile.write(HALF)
        self.server.go_on.wait(60)
        self.wfile.write(HALF)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.go_on, server.fetches = threading.Event(), 0
        template = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.go_on.set()
        server.shutdown()


def test_a_download_shows_its_share_and_a_cancel_wastes_none_of_it(hub):
    def cancel_half_way(doing, share):
        assert doing.startswith("Downloading model") and share < 0.6
        if share > 0.2:
            raise Cancelled

    with pytest.raises(Cancelled):
        MODEL.folder(cancel_half_way)
    hub.go_on.set()
    assert (MODEL.folder(silent) / "model.safetensors").stat().st_size == 2 * len(HALF)
    assert hub.fetches == 1
    hub.shutdown()
    assert MODEL.folder(pytest.fail).is_dir()


def test_a_failed_download_says_what_to_check(hub):
    with pytest.raises(StagewrightError, match=r"someone/other could not be downloaded.*connection.*0\.3 GB free"):
        Download("someone/other", 0.3, ["config.json"]).folder(silent)
