"""Where the control socket is."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fielddaemon.errors import UserError

SOCKET_NAME = "control.sock"
_LONGEST_ADDRESS = 100


def require_unix() -> None:
    if not hasattr(socket, "AF_UNIX"):
        raise UserError("A station needs Linux: run it on the Raspberry Pi, or try fielddaemon demo here.")


@contextmanager
def socket_address(state_dir: Path) -> Iterator[str]:
    """A name for the socket that is short enough to bind or connect to, valid inside the block."""
    path = state_dir / SOCKET_NAME
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(state_dir, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_NAME}"
    finally:
        os.close(folder)
