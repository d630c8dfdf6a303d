"""One station to a state_dir."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fielddaemon.errors import UserError


@contextmanager
def claim(state_dir: Path) -> Iterator[None]:
    """Lock the folder itself: the kernel lets go when the process dies, and there is no file to go stale."""
    import fcntl  # Unix only, and the demo does without it

    state_dir.mkdir(0o750, parents=True, exist_ok=True)
    folder = os.open(state_dir, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise UserError(
                f"Another station is already running in {state_dir}: stop it, or choose another state_dir."
            ) from error
        yield
    finally:
        os.close(folder)
