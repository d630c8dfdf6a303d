"""The journal in SQLite: any number of readers, and one writer that the station's threads share."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from fielddaemon.errors import UserError
from fielddaemon.station.journal import schema
from fielddaemon.station.journal.entry import Entry

_FIELDS = [field.name for field in fields(Entry)]
_COLUMNS = ", ".join(_FIELDS)
_WITHOUT_DATA = ", ".join(_FIELDS[:-1])
_INSERT = f"INSERT INTO entry ({_COLUMNS}) VALUES ({', '.join('?' * len(_FIELDS))})"
_as_row = attrgetter(*_FIELDS)
_PAGE = 64


class JournalError(UserError):
    """The journal cannot be read or written just now."""


class JournalReader:
    """Reads a journal, whether or not its station is running. Safe to share between threads."""

    _MODE = "ro"

    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir.absolute() / schema.FILE_NAME
        self._lock = threading.RLock()
        if self._MODE == "ro" and not self.path.exists():
            raise JournalError(f"There is no journal in {state_dir} yet: run the station first, or check state_dir.")
        # SQLite would make a stopped journal's side files just to read it. That fails on a full or read-only
        # disk, and as another user it leaves files that the station cannot write.
        stopped = self._MODE == "ro" and not Path(f"{self.path}-wal").exists()
        self._written_at = self.path.stat().st_mtime_ns if stopped else None
        try:
            self._db = sqlite3.connect(
                f"{self.path.as_uri()}?mode={self._MODE}&immutable={int(stopped)}",
                uri=True,
                isolation_level=None,
                check_same_thread=False,
            )
        except sqlite3.Error as error:
            raise self._failure(error) from error
        try:
            self._prepare()
        except JournalError:
            self._db.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def freeze(self) -> None:
        """See the journal as it is now until `close`, whatever the station adds meanwhile."""
        self.run("BEGIN")
        self.last_seq("result")

    def get(self, entry_id: str) -> Entry | None:
        rows = self.run(f"SELECT {_COLUMNS} FROM entry WHERE id = ?", [entry_id])
        return Entry(*rows[0]) if rows else None

    def by_key(self, key: str) -> str | None:
        """The id of the entry with that key."""
        rows = self.run("SELECT id FROM entry WHERE key = ?", [key])
        return str(rows[0][0]) if rows else None

    def entries(self, kind: str, newest_first: bool = False, data: bool = True) -> Iterator[Entry]:
        """A page at a time, so that neither memory nor a lock is held for long."""
        beyond, order, number = ("<", "DESC", 2**62) if newest_first else (">", "ASC", 0)
        query = (
            f"SELECT number, {_COLUMNS if data else _WITHOUT_DATA} FROM entry "
            f"WHERE kind = ? AND number {beyond} ? ORDER BY number {order} LIMIT ?"
        )
        while rows := self.run(query, [kind, number, _PAGE]):
            yield from (Entry(*row[1:]) for row in rows)
            number = rows[-1][0]

    def until_next_of_its_kind(self, entry_id: str) -> list[Entry]:
        """Those that follow an entry, without their data."""
        query = (
            f"WITH first AS (SELECT number AS n, kind AS k FROM entry WHERE id = ?) SELECT {_WITHOUT_DATA} "
            "FROM first, entry WHERE number > n AND number < coalesce("
            "(SELECT min(number) FROM entry WHERE kind = k AND number > n), 1 << 62) ORDER BY number"
        )
        return [Entry(*row) for row in self.run(query, [entry_id])]

    def story(self, entry_id: str) -> list[Entry]:
        """An entry and all that are about it, in order and without their data."""
        query = f"SELECT {_WITHOUT_DATA} FROM entry WHERE id = ?1 OR about = ?1 ORDER BY number"
        return [Entry(*row) for row in self.run(query, [entry_id])]

    def ever_named(self, sample_id: str) -> Iterator[str]:
        """The keys of the accepted samples that have had that ID, newest first. One may come more than once."""
        query = (
            f"SELECT number, coalesce(about, id) FROM entry WHERE {schema.GIVES_AN_ID} AND {schema.SAMPLE_ID} = ? "
            "AND number < ? ORDER BY number DESC LIMIT ?"
        )
        number = 2**62
        while rows := self.run(query, [sample_id, number, _PAGE]):
            yield from (key for _, key in rows)
            number = rows[-1][0]

    def recall(self, name: str) -> Any:
        """What was last given to `remember` under that name, or None."""
        rows = self.run("SELECT value FROM memory WHERE name = ?", [name])
        return json.loads(rows[0][0]) if rows else None

    def after(self, topic: str, seq: int, limit: int) -> list[Entry]:
        """The next entries of a topic."""
        query = f"SELECT {_COLUMNS} FROM entry WHERE topic = ? AND seq > ? ORDER BY seq LIMIT ?"
        return [Entry(*row) for row in self.run(query, [topic, seq, limit])]

    def last_seq(self, topic: str) -> int:
        return int(self.run("SELECT max(seq) FROM entry WHERE topic = ?", [topic])[0][0] or 0)

    def delivered(self, topic: str) -> int:
        rows = self.run("SELECT seq FROM delivery WHERE topic = ?", [topic])
        return int(rows[0][0]) if rows else 0

    def _prepare(self) -> None:
        if self.run("PRAGMA application_id")[0][0] != schema.APPLICATION_ID:
            raise JournalError(f"{self.path} is not a fielddaemon journal: choose another state_dir.")
        if self.run("PRAGMA user_version")[0][0] > schema.FORMAT_VERSION:
            raise JournalError(f"{self.path} was written by a newer fielddaemon: upgrade this one.")

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """For this package's own modules."""
        try:
            with self._lock:
                return self._db.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._failure(error) from error
        finally:
            if self._written_at is not None and self._written_at != self.path.stat().st_mtime_ns:
                raise JournalError("The station started while its journal was being read: try again.")

    def _failure(self, error: sqlite3.Error) -> JournalError:
        if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return JournalError(
                f"The journal {self.path} is damaged ({error}): keep its folder for recovery, "
                "and choose another state_dir."
            )
        if self._MODE == "ro":
            return JournalError(
                f"The journal {self.path} cannot be read ({error}): join the station's group, "
                "or copy the whole folder to a writable disk."
            )
        return JournalError(
            f"The journal {self.path} cannot be used ({error}): check that its disk is writable and has room."
        )


class Journal(JournalReader):
    """The one writer. SQLite up to 3.51.2 can damage a WAL file that has two, so never open a second."""

    _MODE = "rwc"

    def append(self, entry: Entry) -> None:
        """Returns once the entry would survive a power cut. An entry with a topic takes `next_seq`."""
        with self.transaction():
            self.run(_INSERT, _as_row(entry))

    def remember(self, name: str, value: object, synced: bool = True) -> None:
        with self.transaction(synced):
            # In place, which leaves the index's page out of the commit.
            query = "INSERT INTO memory VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2"
            self.run(query, [name, json.dumps(value)])

    @contextmanager
    def transaction(self, synced: bool = True) -> Iterator[None]:
        """All or nothing, and other threads see none of it until then. An inner one joins the outer.

        What is not `synced` becomes safe from a power cut with the next transaction that is.
        """
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            self.run(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            self.run("BEGIN IMMEDIATE")
            try:
                yield
                self.run("COMMIT")
            finally:
                if self._db.in_transaction:
                    self.run("ROLLBACK")

    def next_seq(self, topic: str) -> int:
        return self.last_seq(topic) + 1

    def mark_delivered(self, topic: str, seq: int) -> None:
        """Not synced: losing this only repeats a message, and a measurement must not wait behind it."""
        with self.transaction(synced=False):
            self.run("INSERT OR REPLACE INTO delivery VALUES (?, ?)", [topic, seq])

    def _prepare(self) -> None:
        self.run("PRAGMA synchronous = FULL")
        if not self.run("SELECT 1 FROM sqlite_master LIMIT 1"):
            try:
                self._db.executescript(schema.CREATE)
            except sqlite3.Error as error:
                raise self._failure(error) from error
        super()._prepare()
        self.run("PRAGMA journal_mode = WAL")
        with suppress(JournalError):  # a full disk
            self.run(schema.CREATE_ID_INDEX)
