import shutil
from pathlib import Path

import psutil
import pytest

from harness.install import ROOT
from harness.server import Server

HEADROOM = 3 * 2**30


@pytest.fixture(scope="session")
def capped_server(tmp_path_factory):
    home = tmp_path_factory.mktemp("capped")
    (home / "custom_nodes").mkdir()
    shutil.copy(Path(__file__).with_name("finite_node.py"), home / "custom_nodes")
    shutil.copytree(ROOT / "tests" / "data" / "version_1" / "dataset", home / "datasets" / "squares")
    with Server(home) as server:
        if psutil.LINUX:
            process = psutil.Process(server.process.pid)
            process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + HEADROOM,) * 2)
        yield server


@pytest.fixture
def capped(capped_server):
    """A server of these tests' own. On Linux it may take 3 GB more than it started with. It must outlive each test."""
    yield capped_server
    assert capped_server.http.get("/system_stats").is_success
