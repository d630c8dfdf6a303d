"""The station's end of the socket."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from fielddaemon.errors import UserError
from fielddaemon.station.commands.definitions import MAX_BYTES, Command
from fielddaemon.station.commands.table import parse_command
from fielddaemon.station.interfaces.control.address import SOCKET_NAME, socket_address
from fielddaemon.station.messages import Reply

_CLIENT_TIMEOUT_S = 5
_PAUSE_WHEN_OUT_OF_FILES_S = 0.5


class ControlServer:
    """Listens from the start of its block, so a `ctl` that comes while models load waits for `serve`.

    The caller holds the lock on state_dir, so a socket that is already there is stale.
    """

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / SOCKET_NAME
        self._listener = socket.socket(socket.AF_UNIX)
        self._closing = threading.Event()

    def __enter__(self) -> Self:
        try:
            self._path.unlink(missing_ok=True)
            with socket_address(self._path.parent) as address:
                self._listener.bind(address)
            self._path.chmod(0o660)
        except OSError as error:
            self._listener.close()
            raise UserError(
                f"Cannot make {self._path} ({error.strerror}): choose a writable state_dir on a Linux file system."
            ) from error
        self._listener.listen()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
            self._path.unlink()

    def serve(self, execute: Callable[[Command], Reply]) -> None:
        threading.Thread(target=self._accept, args=(execute,), name="control", daemon=True).start()

    def _accept(self, execute: Callable[[Command], Reply]) -> None:
        while not self._closing.is_set():
            try:
                link, _ = self._listener.accept()
            except OSError:
                self._closing.wait(_PAUSE_WHEN_OUT_OF_FILES_S)
            else:
                # Not a daemon, so that a station that is stopping still delivers its last answers.
                threading.Thread(target=_answer, args=(link, execute), name="ctl", daemon=False).start()


def _answer(link: socket.socket, execute: Callable[[Command], Reply]) -> None:
    with suppress(OSError), link, link.makefile("rb") as lines:
        link.settimeout(_CLIENT_TIMEOUT_S)
        try:
            reply = execute(parse_command(lines.readline(MAX_BYTES + 1), local=True))
        except UserError as error:
            reply = Reply(ok=False, text=str(error))
        link.sendall(reply.model_dump_json().encode() + b"\n")
