"""What a full or unwritable disk means for a data set or a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from ..errors import StagewrightError


@contextmanager
def saving_into(folder: Path) -> Iterator[None]:
    """Files are replaced whole or not at all, so whatever was saved before the fault is sound."""
    try:
        yield
    except (OSError, SafetensorError) as error:
        raise StagewrightError(
            f"Nothing more can be saved in {folder}: {getattr(error, 'strerror', None) or error}. Make room on that "
            "disk, or check that the folder can be written to. Then run this again, and it goes on from the last save."
        ) from None
