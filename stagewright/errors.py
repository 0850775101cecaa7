import sys
from collections.abc import Iterator
from contextlib import contextmanager


class StagewrightError(ValueError):
    """A fault that the user can mend. Its message names the input and the fix, and is shown without a traceback."""


@contextmanager
def needing(job: str, *packages: str) -> Iterator[None]:
    """Round work that imports heavy packages, given by their names in pip. It also serves as a decorator."""
    try:
        yield
    except ImportError as error:  # a package that is there and does not fit its neighbours raises this too
        raise StagewrightError(
            f"{job} needs {' and '.join(packages)}, and Python says: {str(error).rstrip('.')}. Run this, then start "
            f'again: "{sys.executable}" -m pip install --upgrade {" ".join(packages)}'
        ) from error
