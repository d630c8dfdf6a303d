"""The threads that look after a journal in use. No measurement waits for more than a checkpoint."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from fielddaemon.errors import UserError
from fielddaemon.station.journal.backup import prepare_mirror, update_mirror
from fielddaemon.station.journal.checking import check
from fielddaemon.station.journal.errors import JournalDamaged, JournalError
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.store import Journal

CHECKPOINT_AFTER_S = 1.0
# Each pause is at least so many seconds, and so many times as long as the work took.
CHECK_PAUSE, MIRROR_PAUSE = (30, 2000), (2, 10)
_STOP_WAIT_S = 5

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, journal: Journal, mirror: Path | None, changed: Callable[[], None]) -> None:
        """`changed` is called when `mirror_problem` has."""
        self._journal, self._mirror, self._changed = journal, mirror, changed
        self._stopping, self._uncopied = threading.Event(), threading.Event()
        self._checking: JournalReader | None = None
        self.mirror_problem: str | None = None

    @contextmanager
    def running(self) -> Iterator[None]:
        self._journal.on_commit.append(self._uncopied)
        self._uncopied.set()
        jobs = [self._keep_wal_short, self._keep_checking, *([self._keep_mirror] if self._mirror else [])]
        # Daemons, since a failing stick can hang a write.
        threads = [threading.Thread(target=job, name=job.__name__.strip("_"), daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self._uncopied.set()
            if checking := self._checking:
                with suppress(sqlite3.Error):  # it has just finished
                    checking.interrupt()
                checking.close()
            for thread in threads:
                thread.join(_STOP_WAIT_S)

    def _keep_wal_short(self) -> None:
        while self._uncopied.wait() and not self._stopping.wait(CHECKPOINT_AFTER_S):
            self._uncopied.clear()
            with suppress(JournalError):  # on a full disk, the next commit brings another attempt
                if not self._journal.checkpoint():
                    self._uncopied.set()
            if self._stopping.is_set():
                return

    def _keep_checking(self) -> None:
        for _ in self._rounds(*CHECK_PAUSE):
            with suppress(JournalError, OSError), self._frozen() as self._checking:  # a repair may be under way
                self._checking.run("PRAGMA cache_size = 16")
                check(self._checking)

    def _keep_mirror(self) -> None:
        assert self._mirror
        self._journal.on_commit.append(stale := threading.Event())
        as_left = None
        for _ in self._rounds(*MIRROR_PAUSE, once_more=True):
            problem = None
            try:
                if (now := _fingerprint(self._mirror)) is None or now != as_left or stale.is_set():
                    stale.clear()
                    with self._frozen() as journal:
                        if now is None or now != as_left:  # a stick has been plugged in
                            prepare_mirror(journal, self._mirror)
                        update_mirror(journal, self._mirror)
                    as_left = _fingerprint(self._mirror)
            except (OSError, sqlite3.Error, UserError) as error:
                cause = error.strerror if isinstance(error, OSError) else str(error).partition(": ")[0]
                problem = f"The backup in {self._mirror.parents[1]} is behind ({cause}): plug in a stick with room."
                as_left = None
            if problem != self.mirror_problem:
                log.warning(problem or "The backup is up to date again.")
                self.mirror_problem = problem
                self._changed()

    def _rounds(self, least_s: float, times: float, once_more: bool = False) -> Iterator[None]:
        """Until the station stops; and then `once_more`."""
        while not self._stopping.is_set():
            began = time.monotonic()
            yield
            self._stopping.wait(max(least_s, min(times * (time.monotonic() - began), 86400)))
        if once_more:
            yield

    @contextmanager
    def _frozen(self) -> Iterator[JournalReader]:
        """A reader of its own. The writer is told of any damage that it finds."""
        try:
            with closing(JournalReader(self._journal.path.parent)) as reader:
                reader.freeze()
                yield reader
        except JournalDamaged as error:
            self._journal.damaged(error.how)
            raise


def _fingerprint(path: Path) -> tuple[int, int, int] | None:
    return ((found := path.stat()).st_dev, found.st_size, found.st_mtime_ns) if path.exists() else None
