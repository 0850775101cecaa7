import json
import shutil
import subprocess

from harness.install import ROOT


def test_the_jsdoc_types_hold():
    npm = shutil.which("npm")
    assert npm, "The editor's type check needs Node.js and npm."
    wanted = json.loads((ROOT / "package.json").read_text())["devDependencies"]["typescript"]
    installed = ROOT / "node_modules" / "typescript" / "package.json"
    if not installed.exists() or json.loads(installed.read_text())["version"] != wanted:
        subprocess.run([npm, "install", "--no-package-lock", "--no-audit", "--no-fund"], cwd=ROOT, check=True)
    check = subprocess.run([npm, "run", "check"], cwd=ROOT, capture_output=True, text=True)
    assert check.returncode == 0, check.stdout + check.stderr
