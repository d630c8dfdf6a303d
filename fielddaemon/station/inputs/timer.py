"""Measuring at a steady pace, for a fixed mount."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def every(seconds: float, action: Callable[[], object]) -> Iterator[None]:
    """Beats that fall during a slow action are dropped, never made up for."""
    stopping, began = threading.Event(), time.monotonic()

    def beat() -> None:
        while not stopping.wait(seconds - (time.monotonic() - began) % seconds):
            action()

    threading.Thread(target=beat, name="timer", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
