"""What would work here and fail on Windows, or on ComfyUI's oldest Python."""

import ast
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import PureWindowsPath

import pytest

from harness.install import ROOT

FOLDERS = ("nodes", "stagewright", "sandbox", "harness", "scripts")
SOURCES = [ROOT / "__init__.py", *(path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.py")))]
NOT_EVERYWHERE = {"fcntl", "grp", "pty", "pwd", "resource", "signal", "termios", "tomllib"}


def faults(node):
    if isinstance(node, ast.Import):
        yield from NOT_EVERYWHERE & {alias.name for alias in node.names}
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield from NOT_EVERYWHERE & {node.module}
    elif isinstance(node, ast.Constant) and str(node.value).startswith(("/tmp", "/dev/", "/proc/", "/usr/")):
        yield node.value
    elif isinstance(node, ast.Call):
        call = ast.unparse(node)
        opens = re.search(
            r"(^|(?<!\bImage)(?<!\bav)(?<!\btarfile)\.)open$|\.(read|write)_text$", ast.unparse(node.func)
        )
        if opens and not re.search(r"'utf-8'|'[rwax]b'", call):
            yield f"{call} takes the locale's encoding"


def test_the_source_suits_python_3_10_on_any_system():
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno} {fault}"
        for path in SOURCES
        for node in ast.walk(ast.parse(path.read_bytes(), feature_version=(3, 10)))
        for fault in faults(node)
    ]
    assert found == []


@pytest.mark.parametrize("line", ["import fcntl", "path.open('a')", "open(name)", "Path('/tmp')", "path.read_text()"])
def test_such_faults_would_be_seen(line):
    assert [fault for node in ast.walk(ast.parse(line)) for fault in faults(node)]


def test_the_set_up_scripts_need_only_the_standard_library():
    script = "from harness.install import comfyui_path; print((comfyui_path() / 'main.py').is_file())"
    assert subprocess.check_output([sys.executable, "-S", "-c", script], cwd=ROOT).strip() == b"True"


def test_every_file_can_be_cloned_on_windows(repository):
    names = [path.relative_to(repository).as_posix() for path in repository.rglob("*") if ".git" not in path.parts]
    assert max(Counter(map(str.lower, names)).values()) == 1
    assert [name for name in names if PureWindowsPath(name).is_reserved() or not re.fullmatch(r"[\w ./-]+", name)] == []
    assert max(map(len, names)) < 100  # of the 260 characters that a whole path may have


def test_a_command_prints_any_script_into_a_windows_pipe():
    command = [sys.executable, "-m", "stagewright", "plan", "一只狗", "--instructions"]
    printed = subprocess.check_output(command, cwd=ROOT, env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert "一只狗" in printed.decode()
