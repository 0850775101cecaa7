"""A real ComfyUI server on loopback, with the pack installed in a home folder of its own."""

import json
import math
import os
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx

from .install import ROOT, comfyui_path


class ServerError(RuntimeError):
    """The server did not start, refused a workflow, or failed in one. `kind` is the name of a node's exception."""

    def __init__(self, message: str, kind: str = "") -> None:
        super().__init__(message)
        self.kind = kind


class Server:
    """A context manager. `home` gets input/, output/, user/, custom_nodes/ and server.log.

    This checkout is linked into custom_nodes/, unless `linked` is false because a copy has been installed there.
    """

    def __init__(
        self,
        home: Path,
        options: Sequence[str] = ("--cpu",),
        echo: bool = False,
        python: str | Path = sys.executable,
        linked: bool = True,
    ) -> None:
        self.home, self.options, self.echo, self.python, self.linked = home, options, echo, python, linked
        self.log = home / "server.log"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.http.close()

    def start(self) -> None:
        if self.linked:
            _link_pack(self.home / "custom_nodes" / "stagewright")
        command = [self.python, "main.py", "--listen", "127.0.0.1", "--port", str(self.port), "--disable-api-nodes"]
        command += ["--base-directory", str(self.home), "--database-url", "sqlite:///:memory:", *self.options]
        with self.log.open("ab") as log:
            output = None if self.echo else log
            self.process = subprocess.Popen(command, cwd=comfyui_path(), stdout=output, stderr=output)
        while self.process.poll() is None:
            try:
                self.http.get("/system_stats")
                return
            except httpx.TransportError:
                time.sleep(0.2)
        raise ServerError(f"ComfyUI did not start:\n{self.log.read_text('utf-8', 'replace')[-3000:]}")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def run(self, prompt: dict[str, Any], workflow: dict[str, Any] | None = None) -> dict[str, Any]:
        """Queues a workflow in API format, waits for it, and returns each node's UI output by node id."""
        return self.wait(self.queue(prompt, workflow))

    def queue(self, prompt: dict[str, Any], workflow: dict[str, Any] | None = None) -> str:
        extra = {"extra_pnginfo": {"workflow": workflow}} if workflow else {}
        queued = self.http.post("/prompt", content=json.dumps({"prompt": prompt, "extra_data": extra})).json()
        if "prompt_id" not in queued or queued["node_errors"]:
            raise ServerError(f"ComfyUI refused the workflow: {json.dumps(queued)}")
        return queued["prompt_id"]

    def wait(self, prompt_id: str, seconds: float = math.inf) -> dict[str, Any]:
        deadline = time.monotonic() + seconds
        while not (history := self.http.get(f"/history/{prompt_id}").json()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"The workflow had not ended after {seconds:g} s.")
            time.sleep(0.05)
        entry = history[prompt_id]
        for event, details in entry["status"]["messages"]:
            if event in ("execution_error", "execution_interrupted"):
                message = f"{details['node_type']}: {details.get('exception_message', 'cancelled').strip()}"
                raise ServerError(message, details.get("exception_type", "").rpartition(".")[2])
        return entry["outputs"]


def _link_pack(link: Path) -> None:
    if link.exists():
        return
    link.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":  # symbolic links need a privilege there
        import _winapi

        _winapi.CreateJunction(os.fspath(ROOT), os.fspath(link))
    else:
        link.symlink_to(ROOT, target_is_directory=True)
