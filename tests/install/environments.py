"""Virtual environments that borrow this one's packages by links, so that nothing is downloaded a second time."""

import importlib.metadata
import subprocess
import sysconfig
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from harness.install import ROOT, comfyui_path

PACKAGES = Path(sysconfig.get_path("purelib"))


def needed_by(requirements):
    """The names of the installed packages that a requirements file brings."""
    lines = (line.partition("#")[0].strip() for line in requirements.read_text("utf-8").splitlines())
    waiting, seen = [Requirement(line) for line in lines if line], set()
    while waiting:
        wanted = waiting.pop()
        for extra in ("", *wanted.extras):
            if (key := (canonicalize_name(wanted.name), extra)) not in seen:
                seen.add(key)
                below = map(Requirement, importlib.metadata.requires(wanted.name) or ())
                waiting += [item for item in below if not item.marker or item.marker.evaluate({"extra": extra})]
    return {name for name, _ in seen}


COMFYUIS = needed_by(comfyui_path() / "requirements.txt")
OURS = needed_by(ROOT / "requirements.txt")


class Environment:
    def __init__(self, folder, names):
        venv.create(folder, symlinks=True)
        paths = sysconfig.get_paths(vars={"base": folder, "platbase": folder})
        self.folder, self.packages, self.scripts = folder, Path(paths["purelib"]), Path(paths["scripts"])
        self.python = self.scripts / "python"
        self.add("pip", "setuptools", *names)

    def add(self, *names):
        files = (file for name in names for file in importlib.metadata.files(name))
        for top in {file.parts[0] for file in files} - {"..", "__pycache__"}:
            try:
                if not (self.packages / top).exists():
                    (self.packages / top).symlink_to(PACKAGES / top)
            except OSError:
                pytest.skip("this account may not make symbolic links")

    def run(self, program, *arguments):
        """Away from the checkout. Returns what it printed."""
        command = [self.scripts / program, *arguments]
        finished = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8")
        assert finished.returncode == 0, finished.stderr
        return finished.stdout

    def pip(self, *arguments):
        return self.run("python", "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments)
