import shutil
import subprocess

import pytest

from harness.install import ROOT


def git(*arguments, cwd):
    settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false", "core.compression=0"]
    options = [word for setting in settings for word in ("-c", setting)]
    return subprocess.run(["git", *options, *arguments], cwd=cwd, capture_output=True, encoding="utf-8", check=True)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that what is not committed yet is installed too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in git("ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
        git(*command, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def clone(repository):
    """A function that clones it into a folder, with line endings as Git for Windows writes them."""

    def into(folder):
        git("clone", "--config", "core.autocrlf=true", repository, folder, cwd=repository)
        return folder

    return into
