"""A file from the phone. It lies in the state folder, under its own name, only while the station reads it."""

import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from fielddaemon.errors import UserError

UPLOAD_FOLDER = "upload"
LARGEST_UPLOAD = 128 * 2**20  # as for a model file
_CHUNK = 2**16


class Uploads:
    def __init__(self, state_dir: Path) -> None:
        self._folder = state_dir.absolute() / UPLOAD_FOLDER
        self._one_at_a_time = threading.Lock()

    @contextmanager
    def received(self, name: str, body: BufferedIOBase, length: int) -> Iterator[Path]:
        """The name matters: the station knows a list by it."""
        if length > LARGEST_UPLOAD:
            raise UserError(f"{name} is over {LARGEST_UPLOAD // 2**20} MiB: choose a sample list or a model.")
        if not name.strip(". ") or set(name) & set("/\\:") or min(name) < " " or len(name.encode()) > 250:
            raise UserError("The file's name cannot be used: give it a short one, without slashes or colons.")
        with self._one_at_a_time:
            try:
                yield self._save(self._folder / name.strip(), body, length)
            finally:
                shutil.rmtree(self._folder, ignore_errors=True)

    def _save(self, path: Path, body: BufferedIOBase, length: int) -> Path:
        try:
            self._folder.mkdir(exist_ok=True)
            with path.open("wb") as file:
                while length and (chunk := body.read(min(length, _CHUNK))):
                    length -= file.write(chunk)
        except (TimeoutError, ConnectionError):
            pass  # what is missing is told below
        except OSError as error:
            raise UserError(f"The station cannot keep {path.name} ({error.strerror}): make room on it.") from error
        if length:  # half of a list would pass for a whole one
            raise UserError(f"Only part of {path.name} arrived: move closer, and send it again.")
        return path
