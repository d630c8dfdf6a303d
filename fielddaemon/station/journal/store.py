"""The journal's one writer, which the station's threads share."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from fielddaemon.station.journal.connection import READ_ERRORS, connect, is_damage
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.errors import JournalDamaged, JournalError, OldFormat
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.replacement import install_successor, successor_of, write_successor
from fielddaemon.station.journal.rows import DISPENSABLE, EntryHead, RowChange, Tally, memory_change
from fielddaemon.station.journal.salvage import migrate, salvage
from fielddaemon.station.journal.spare import Spare


class Journal(JournalReader):
    """SQLite up to 3.51.2 can damage a WAL file that has two writers, so never open a second.

    Opening makes, migrates or repairs the file if need be.
    """

    def __init__(self, folder: Path, copies: Sequence[Path] = ()) -> None:
        """`copies` are backups, from which a repair may fetch spectra."""
        self._copies = copies
        self.repairs = 0  # since it was opened
        self._tally: Tally | None = None  # ahead of the file's until the commit; None until it is read
        self._spare_waits = False
        self._written: list[RowChange] = []  # in the open transaction
        self._unspared: dict[str, RowChange] = {}  # memory that was not synced, by name
        self.on_commit: list[threading.Event] = []  # each is set after every commit
        self.on_damage: Callable[[], None] = lambda: None  # called by whichever thread finds it
        super().__init__(folder)

    def append(self, entry: Entry) -> None:
        """Returns once the entry would survive a power cut. An entry with a topic takes `next_seq`."""
        with self.transaction():
            head = EntryHead.of(self.tally().entries + 1, entry)
            self.write(RowChange("entry", head, entry.data))
            self._tally = self.tally().including(head)

    def remember(self, name: str, value: object, synced: bool = True) -> None:
        with self.transaction(synced):
            (self._write if name.startswith(DISPENSABLE) else self.write)(memory_change(name, value))

    def write(self, change: RowChange) -> None:
        """To the journal, and with the commit to its spare."""
        with self.transaction():
            self._write(change)
            self._written.append(change)

    @contextmanager
    def transaction(self, synced: bool = True) -> Iterator[None]:
        """All or nothing, and other threads see none of it until then. An inner one joins the outer.

        What is not `synced` becomes safe from a power cut with the next transaction that is. It may only `remember`.
        """
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            self.run(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            self.run("BEGIN IMMEDIATE")
            try:
                yield
                self._commit(synced)
            except BaseException:
                self._tally = None
                raise
            finally:
                self._written = []
                if self._db.in_transaction:
                    self.run("ROLLBACK")

    @contextmanager
    def syncing_spare_last(self) -> Iterator[None]:
        """Each commit in the block is safe at once. Only the sync of its second copy waits for the block's end."""
        self._spare_waits = True
        try:
            yield
        finally:
            self._spare_waits = False
            self.spare.sync()

    def tally(self) -> Tally:
        with self._lock:
            self._tally = self._tally or super().tally()
            return self._tally

    def next_seq(self, topic: str) -> int:
        return self.last_seq(topic) + 1

    def mark_delivered(self, topic: str, seq: int) -> None:
        """Not synced: losing this only repeats a message, and a measurement must not wait behind it."""
        self.remember(f"delivered:{topic}", seq, synced=False)

    def checkpoint(self) -> bool:
        """Bring the main file up to date. False if a reader of an earlier moment is in the way."""
        with self._lock:
            self.run("PRAGMA synchronous = FULL")
            ((_, frames, copied),) = self.run("PRAGMA wal_checkpoint(PASSIVE)")
        return bool(frames == copied)

    def repair(self) -> None:
        """Go on in a new file with all that can be salvaged. If that fails, the old one stays in use."""
        with self._lock, self._as_journal_errors():
            try:
                self._write_repaired()  # before closing, which would copy a damaged WAL over the main file
            finally:
                self._db.close()
                self._connect()

    def damaged(self, how: str) -> JournalDamaged:
        error = super().damaged(how)
        self.on_damage()
        return error

    def _commit(self, synced: bool) -> None:
        if synced and self._written:
            self._tally = replace(self.tally(), commits=self.tally().commits + 1)
            self._write(self._tally.change())
            self.run("COMMIT")
            with suppress(JournalError):  # it is saved all the same, and the spare catches up with the next
                self._update_spare([*self._unspared.values(), *self._written])
        else:
            self.run("COMMIT")
            self._unspared |= {change.values[0]: change for change in self._written}
        for event in self.on_commit:
            event.set()

    def _update_spare(self, last_commit: Sequence[RowChange] = ()) -> None:
        if self.spare.is_cut_short():
            self.spare = Spare(self.path)
        tally, spared = self.tally(), self.spare.tally
        with suppress(OSError):  # a full disk
            if spared and last_commit and spared.commits + 1 == tally.commits:
                self.spare.append(last_commit, tally)
            elif spared != tally:
                self.spare.append(self.changes_after(spared.entries if spared else 0), tally)
        self._unspared = {}
        if not self._spare_waits:
            self.spare.sync()

    def _write(self, change: RowChange) -> None:
        with self._as_journal_errors():
            change.write(self._db)

    @contextmanager
    def _as_journal_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self.failure(error) from error

    def _remedy(self, error: BaseException) -> str:
        cause = error.strerror if isinstance(error, OSError) else error
        return f"used ({cause}): check that its disk is writable and has room"

    def _open(self) -> None:
        with self._as_journal_errors():
            install_successor(self.path)
            if not (Spare(self.path).tally or (self.path.exists() and self.path.stat().st_size)):
                write_successor(self.path, lambda _: None)
            else:
                self._replace_if_unfit()
            self._connect()
        try:
            self._update_spare()
        except JournalDamaged:
            self.repair()

    def _replace_if_unfit(self) -> None:
        """It is judged by a reader, since a writer would throw away the part of a WAL that follows any damage."""
        try:
            JournalReader(self.path.parent).close()
        except JournalDamaged:
            self._write_repaired()
        except OldFormat:
            try:
                write_successor(self.path, partial(migrate, self.path))
            except READ_ERRORS as error:
                if not is_damage(error):
                    raise
                self._write_repaired()

    def _write_repaired(self) -> None:
        def filler(new: sqlite3.Connection) -> None:
            salvage(self.path, new, self._copies)
            if not (new.execute("SELECT 1 FROM entry").fetchone() or Spare(self.path).tally):
                raise JournalError(f"{self.path} is damaged beyond repair, or no journal: choose another state_dir.")

        write_successor(self.path, filler, keep_old=True)
        self.repairs += 1

    def _connect(self) -> None:
        replaced = successor_of(self.path).exists()
        install_successor(self.path)
        with suppress(OSError):  # a restored file may be another user's. SQLite gives its side files the same mode
            self.path.chmod(self.path.stat().st_mode & ~0o007)
        self._db, self.spare, self._tally = connect(self.path, "rw"), Spare(self.path), None
        self.run("PRAGMA journal_mode = WAL")
        if replaced:
            self.damage = None
            self._update_spare()
