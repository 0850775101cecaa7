"""The rules of docs/architecture.md, held by reading the source."""

import ast

import pytest

from harness.install import ROOT

# A module may import from its own part and from any later line.
LAYERS = [
    {"__main__"},
    {"nodes", "cli"},
    {"host"},
    {"training"},
    {"steering", "graphvid", "director"},
    {"formats", "preview"},
    {"scene"},
    {"errors", "__init__"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}
COMFYUI = {"comfy", "comfy_api", "comfy_extras", "folder_paths", "latent_preview", "node_helpers", "nodes", "server"}
SOURCES = sorted(
    path.relative_to(ROOT) for folder in ("nodes", "stagewright") for path in (ROOT / folder).rglob("*.py")
)


def part_of(names):
    return names[1].removesuffix(".py") if names[0] == "stagewright" else names[0]


def imports(path):
    """Whether each import is relative, and its dotted name from the pack's root."""
    for node in ast.walk(ast.parse((ROOT / path).read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((False, alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = [*path.parts[: -node.level or 0], *filter(None, (node.module or "").split("."))]
            yield from ((node.level > 0, [*base, alias.name]) for alias in node.names)


@pytest.mark.parametrize("path", SOURCES, ids=str)
def test_imports_run_one_way(path):
    part = part_of(path.parts)
    for relative, names in imports(path):
        if relative:
            assert part_of(names) == part or RANK[part_of(names)] > RANK[part], names
        else:
            assert names[0] not in {"stagewright", "harness", "benchmarks"}, "inside the pack, imports are relative"
            assert names[0] not in COMFYUI or part in ("nodes", "host"), names
    assert "sandbox" not in (ROOT / path).read_text(encoding="utf-8").lower()


def test_pyproject_lists_what_the_manager_installs():
    tomllib = pytest.importorskip("tomllib")
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    required = (ROOT / "requirements.txt").read_text().split()
    assert set(required) <= set(declared)
    assert "torch" in required  # bare, so that pip never replaces ComfyUI's
