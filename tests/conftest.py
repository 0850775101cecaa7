import pytest

from harness.inprocess import boot
from harness.server import Server


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the soaks and long runs")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if "slow" in item.keywords])
        items[:] = [item for item in items if "slow" not in item.keywords]


@pytest.fixture(scope="session")
def comfyui():
    """ComfyUI in this process with the pack loaded; call nodes with `harness.inprocess.run_node`."""
    return boot()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real ComfyUI server for the whole run."""
    with Server(tmp_path_factory.mktemp("comfyui")) as running:
        yield running
