"""From the name in a workflow to an LLM that is freed after use."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..errors import StagewrightError, needing
from .builtin import BUILT_IN, LocalModel
from .chat import Llm
from .profiles import FILE, find_profile
from .progress import Progress, silent


@contextmanager
def open_llm(
    name: str,
    profiles: Path,
    model: str = "",
    progress: Progress = silent,
    find_device: Callable[[int], Any] | None = None,
) -> Iterator[Llm]:
    """`name` is a built-in model or a profile. `find_device` says where a built-in model of so many bytes goes."""
    if name in BUILT_IN:
        with closing(LocalModel(name, progress, find_device)) as local:
            yield local
        return
    with needing("An LLM server", "httpx"):
        from .endpoint import Endpoint

    profile = find_profile(name, profiles)
    if not (model := model.strip() or profile.model):
        raise StagewrightError(
            f'llm {name!r} needs a model. Type the server\'s name for one into model, or put "model" in the '
            f"profile in {FILE}."
        )
    with closing(Endpoint(name, profile, model, progress)) as endpoint:
        yield endpoint
