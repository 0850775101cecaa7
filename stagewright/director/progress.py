"""How slow work reports itself and learns that it is cancelled."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")

# Called often with what is going on and the share done, 0..1. It raises to cancel.
Progress = Callable[[str, float], None]


def silent(doing: str, share: float) -> None:
    """For callers with nowhere to show progress."""


def wait_for(work: Callable[[], T], tick: Callable[[], None]) -> T:
    """Runs blocking work on a thread and ticks meanwhile. A tick that raises stops the waiting, not the work."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], timeout=0.1).done:
        tick()
    return outcome.result()
