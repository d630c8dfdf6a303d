"""Watching a folder for files that have stopped changing. They are only ever read.

It polls, since a network share reports no events, but at rest only the folders' own times.
"""

import logging
import math
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path

from fielddaemon.station.commands.definitions import Command
from fielddaemon.station.inputs.files import command_for, seen_as
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.messages import LinkStatus, Reply
from fielddaemon.station.settings.sections import FolderSettings

# A file that is written over leaves its folder's time alone, so every file is looked at this often,
# or more seldom where that would take over 0.2% of the time.
SWEEP_S, SWEEP_SHARE = 30, 0.002
# A file that is cut short may still be on its way, for this many times settle_seconds.
PATIENCE = 5
LOOK_TIMEOUT_S = 2
_LIKE_A_SPECTRUM = re.compile(r"\.(asd|sed|sig|txt|\d+)$", re.IGNORECASE)

log = logging.getLogger(__name__)


class FolderWatcher:
    def __init__(
        self,
        settings: FolderSettings,
        journal: JournalReader,
        execute: Callable[[Command], Reply],
        changed: Callable[[], None],
    ) -> None:
        self._settings = settings
        self._journal = journal
        self._execute = execute
        self._changed = changed
        self._problem: str | None = None
        self._folders: dict[str, int] = {}  # their times when last listed
        self._waiting: dict[str, float] = {}  # by `seen_as`: since when a file has been like that
        self._sweep_at = -math.inf
        self._look: Future[bool] | None = None
        self._look_is_late = False
        self._hung = (
            f"The folder {settings.path} does not answer, so a newer spectrum may be waiting there: "
            "check the share, and meanwhile name the sample for each reading."
        )
        self._stopping = threading.Event()

    def status(self) -> LinkStatus:
        problem = self._hung if self._look and not self._look.done() and self._look_is_late else self._problem
        return LinkStatus(connected=problem is None, problem=problem)

    def why_wait(self) -> str | None:
        """Why a meter reading could land on the leaf before its own. Another thread looks, since a share can hang."""
        if self._look is None or self._look.done():
            self._look, self._look_is_late = (look := Future[bool]()), False
            threading.Thread(target=lambda: look.set_result(self._arriving()), name="folder-look", daemon=True).start()
        try:
            arriving = self._look.result(0 if self._look_is_late else LOOK_TIMEOUT_S)
        except TimeoutError:
            self._look_is_late = True
            return self._hung
        return "A new file is still being read: wait for its result, and give the reading again." if arriving else None

    def _arriving(self) -> bool:
        """Whether a spectrum may have been saved that is not yet a result."""
        with suppress(OSError, JournalError):
            if self._waiting or self._touched():
                return any(_LIKE_A_SPECTRUM.search(path) for _, path, _ in self._list(str(self._settings.path), {}))
        return False

    @contextmanager
    def running(self) -> Iterator[None]:
        # A daemon, since a share that has gone away can hold a listing for minutes.
        threading.Thread(target=self._watch, name="folder", daemon=True).start()
        try:
            yield
        finally:
            self._stopping.set()

    def _watch(self) -> None:
        while not self._stopping.is_set():
            problem = None
            try:
                if self._waiting or time.monotonic() >= self._sweep_at or self._touched():
                    self._take(self._new_files())
            except Exception as error:  # the folder or the journal may be back at the next look
                self._sweep_at = -math.inf
                cause = getattr(error, "strerror", None) or error
                problem = f"Cannot watch {self._settings.path} ({cause}): check that it is there, and readable."
            if problem != self._problem and not self._stopping.is_set():
                self._problem = problem
                log.warning(problem or f"Watching {self._settings.path} again.")
                self._changed()
            self._stopping.wait(min(1, self._settings.settle_seconds / 2))

    def _touched(self) -> bool:
        try:
            return any(Path(folder).stat().st_mtime_ns != was for folder, was in self._folders.items())
        except OSError:
            return True

    def _new_files(self) -> list[tuple[int, str, str]]:
        """Each one's time, path and `seen_as`, in the order written."""
        began, folders = time.monotonic(), dict[str, int]()
        files = sorted(self._list(str(self._settings.path), folders))
        now = time.monotonic()
        self._sweep_at = now + max(SWEEP_S, (now - began) / SWEEP_SHARE)
        self._waiting = {name: self._waiting.get(name, now) for *_, name in files}
        self._folders = folders
        return files

    def _list(self, folder: str, times: dict[str, int]) -> Iterator[tuple[int, str, str]]:
        times[folder] = Path(folder).stat().st_mtime_ns
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):  # copying tools write there first, and macOS leaves twins
                    continue
                with suppress(FileNotFoundError, PermissionError):
                    if entry.is_dir(follow_symlinks=False):
                        yield from self._list(entry.path, times)
                    elif entry.is_file() and not self._journal.recall(name := seen_as(entry.path, entry.stat())):
                        yield entry.stat().st_mtime_ns, entry.path, name

    def _take(self, files: list[tuple[int, str, str]]) -> None:
        listed_at, settle = time.monotonic(), self._settings.settle_seconds
        for _, path, name in files:
            if (still := listed_at - self._waiting[name]) < settle or self._stopping.is_set():
                continue
            if command := command_for(self._settings, Path(path), name, last_try=still >= PATIENCE * settle):
                self._execute(command)
