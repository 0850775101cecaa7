"""Sets up .venv/ and a ComfyUI, then runs the linter, the type checker and the tests. Arguments go to pytest."""

import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from harness.install import ROOT, VENV, enter_environment

PACK = ("__init__.py", "nodes", "stagewright", "sandbox")
TOOLS = ("harness", "benchmarks", "scripts")


def run(*command: str, cwd: Path = ROOT) -> int:
    print("\n$", *command, flush=True)
    return subprocess.call([sys.executable, "-m", *command], cwd=cwd)


def check_types() -> int:
    """On a copy, laid out as Python sees it: the pack as one package, whatever its folder is called, and the tools."""
    copy = VENV / "types"
    shutil.rmtree(copy, ignore_errors=True)
    for folder, names in ((copy / "pack", PACK), (copy, (*TOOLS, "stagewright", "sandbox"))):
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    settings = ("--config-file", str(ROOT / "pyproject.toml"), "--cache-dir", str(ROOT / ".mypy_cache"))
    return run("mypy", *settings, "pack", *TOOLS, cwd=copy)


def main() -> int:
    enter_environment("requirements-dev.txt")
    return (
        run("ruff", "check", ".")
        or run("ruff", "format", "--check", ".")
        or check_types()
        or run("pytest", *sys.argv[1:])
    )


if __name__ == "__main__":
    sys.exit(main())
