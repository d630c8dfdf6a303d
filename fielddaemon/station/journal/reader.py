"""Reading a journal. Every row is checked against its checksum before anyone sees it."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fielddaemon.station.journal import schema
from fielddaemon.station.journal.connection import READ_ERRORS, connect_to_read, is_damage, is_stopped
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.errors import JournalDamaged, JournalError, OldFormat
from fielddaemon.station.journal.replacement import successor_of
from fielddaemon.station.journal.rows import DISPENSABLE, HEAD_COLUMNS, TALLY, EntryHead, RowChange, Tally, is_sound
from fielddaemon.station.journal.spare import Spare

_AT_ONCE = 64


class JournalReader:
    """Reads a journal, whether or not its station is running. Safe to share between threads.

    A damaged index can still hide a row from it, so whatever leaves the station in bulk uses `checking.open_checked`.
    """

    def __init__(self, folder: Path, name: str = schema.FILE_NAME) -> None:
        self.path = folder.absolute() / name
        self._lock = threading.RLock()
        self._written_at: int | None = None
        self.damage: str | None = None  # what was found wrong with the file
        self._open()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def interrupt(self) -> None:
        """From any thread: the statement under way fails."""
        self._db.interrupt()

    def freeze(self) -> None:
        """See the journal as it is now until `close`, whatever the station adds meanwhile."""
        self.run("BEGIN")
        self.tally()

    def get(self, entry_id: str) -> Entry | None:
        return next(iter(self._entries("id = ?", [entry_id])), None)

    def by_key(self, key: str) -> str | None:
        """The id of the entry with that key."""
        return next((head.id for head, _ in self.heads("key = ?", [key])), None)

    def entries(self, kind: str, newest_first: bool = False, data: bool = True) -> Iterator[Entry]:
        return (head.entry(blob) for head, blob in self.walk("kind = ?", [kind], newest_first, data))

    def until_next_of_its_kind(self, entry_id: str) -> Iterator[Entry]:
        """Those that follow an entry, without their data."""
        for first, _ in self.heads("id = ?", [entry_id]):
            for head, _ in self.walk(after=first.number):
                if head.kind == first.kind:
                    return
                yield head.entry()

    def story(self, entry_id: str) -> list[Entry]:
        """An entry and all that are about it, in order and without their data."""
        return self._entries("id = ?1 OR about = ?1 ORDER BY number", [entry_id], data=False)

    def ever_named(self, sample_id: str) -> Iterator[str]:
        """The keys of the accepted samples that have had that ID, newest first. One may come more than once."""
        named = self.walk(f"{schema.GIVES_AN_ID} AND {schema.SAMPLE_ID} = ?", [sample_id], newest_first=True)
        return (head.about or head.id for head, _ in named)

    def lost(self) -> Iterator[EntryHead]:
        """The entries whose data, or more, damage has destroyed."""
        return (head for head, _ in self.walk("data_checksum IS NULL"))

    def recall(self, name: str) -> Any:
        """What was last given to `remember` under that name, or None."""
        rows = self.checked("SELECT * FROM memory WHERE name = ?", [name])
        return json.loads(rows[0][1]) if rows else None

    def after(self, topic: str, seq: int, limit: int) -> list[Entry]:
        """The next entries of a topic."""
        return self._entries("topic = ? AND seq > ? ORDER BY seq LIMIT ?", [topic, seq, limit])

    def confirm_gap(self) -> None:
        """A seq is missing. Unless a repair has recorded such a loss, an index is hiding it."""
        if not any(head.kind == schema.UNTRACED for head in self.lost()):
            raise self.damaged("a message is missing")

    def tally(self) -> Tally:
        if (counts := self.recall(TALLY)) is None:
            raise self.damaged("its tally is missing")
        return Tally(**counts)

    def last_seq(self, topic: str) -> int:
        return self.tally().seq.get(topic, 0)

    def delivered(self, topic: str) -> int:
        """The broker has acknowledged everything up to this seq."""
        return int(self.recall(f"delivered:{topic}") or 0)

    # The rest is for this package's own modules.

    def changes_after(self, number: int) -> Iterator[RowChange]:
        """What a copy needs that has the entries up to that one, except for the tally."""
        yield from (RowChange("entry", head, data) for head, data in self.walk(data=True, after=number))
        needed = " AND ".join(f"name NOT GLOB '{prefix}*'" for prefix in (*DISPENSABLE, TALLY))
        yield from (RowChange("memory", row) for row in self.table("memory", needed))
        yield RowChange("listed")
        yield from (RowChange("listed", row) for row in self.table("listed"))

    def table(self, name: str, condition: str = "1") -> Iterator[Sequence[Any]]:
        """The rows of `memory` or `listed`, without their checksums."""
        query, place = f"SELECT rowid, * FROM {name} WHERE rowid > ? AND {condition} ORDER BY rowid LIMIT ?", 0
        while rows := self.run(query, [place, _AT_ONCE]):
            yield from (self._unsealed(row[1:]) for row in rows)
            place = self._beyond(place, rows[-1][0])

    def walk(
        self,
        condition: str = "1",
        values: Sequence[object] = (),
        newest_first: bool = False,
        data: bool = False,
        after: int = 0,
        table: str = "entry",
    ) -> Iterator[tuple[EntryHead, bytes]]:
        """Some at a time, so that neither memory nor a lock is held for long."""
        beyond, order, sign, place = ("<", "DESC", -1, 2**62) if newest_first else (">", "ASC", 1, after)
        condition += f" AND number {beyond} ? ORDER BY number {order} LIMIT ?"
        while rows := self.heads(condition, [*values, place, _AT_ONCE], data, table):
            yield from rows
            place = sign * self._beyond(sign * place, sign * rows[-1][0].number)

    def heads(
        self, condition: str, values: Sequence[object], data: bool = False, table: str = "entry"
    ) -> list[tuple[EntryHead, bytes]]:
        rows = self.run(f"SELECT {HEAD_COLUMNS}, {'data' if data else 'NULL'} FROM {table} WHERE {condition}", values)
        found = [(EntryHead(*self._unsealed(row[:-1])), row[-1] if data else b"") for row in rows]
        if data and not all(head.fits(blob) for head, blob in found):
            raise self.damaged("a spectrum has changed")
        return found

    def checked(self, sql: str, values: Sequence[object] = ()) -> list[Sequence[Any]]:
        """For a query whose rows end with their checksums, which are cut off."""
        return [self._unsealed(row) for row in self.run(sql, values)]

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(sql, values).fetchall()
        except READ_ERRORS as error:
            raise self.failure(error) from error
        finally:
            if self._written_at is not None and self._written_at != self.path.stat().st_mtime_ns:
                raise JournalError("The station started while its journal was being read: try again.")

    def copy_to(self, other: sqlite3.Connection) -> None:
        self._db.backup(other)

    def damaged(self, how: str) -> JournalDamaged:
        self.damage = how
        return JournalDamaged(self.path, how)

    def failure(self, error: BaseException) -> JournalError:
        if is_damage(error):
            return self.damaged(str(error)[:60] if isinstance(error, sqlite3.Error) else "it cannot be decoded")
        return JournalError(f"The journal {self.path} cannot be {self._remedy(error)}.")

    def _remedy(self, error: BaseException) -> str:
        return f"read ({error}): join the station's group, or copy the whole folder to a writable disk"

    def _entries(self, condition: str, values: Sequence[object], data: bool = True) -> list[Entry]:
        return [head.entry(blob) for head, blob in self.heads(condition, values, data)]

    def _unsealed(self, row: Sequence[Any]) -> Sequence[Any]:
        if not is_sound(row):
            raise self.damaged("a row has changed")
        return row[:-1]

    def _beyond(self, place: int, last: int) -> int:
        """Or a walk through a damaged tree could go round for ever."""
        if last <= place:
            raise self.damaged("its rows are out of order")
        return last

    def _open(self) -> None:
        """It takes the same time, however large the journal is."""
        if successor_of(self.path).exists():
            self.path = successor_of(self.path)
        try:
            self.spare = Spare(self.path)  # first, so that it is never ahead of a journal that has lost nothing
            if not self.path.exists():
                missing = f"There is no journal in {self.path.parent} yet: run the station first, or check state_dir."
                raise self.damaged("its main file is missing") if self.spare.tally else JournalError(missing)
            self._written_at = self.path.stat().st_mtime_ns if is_stopped(self.path) else None
            self._db = connect_to_read(self.path)
        except (sqlite3.Error, OSError) as error:
            raise self.failure(error) from error
        try:
            self._check_format()
            if self.spare.tally and self.spare.tally.commits > self.tally().commits:
                raise self.damaged("it has lost what was saved last")
        except JournalError:
            self._db.close()
            raise

    def _check_format(self) -> None:
        ((application, version),) = self.run("SELECT * FROM pragma_application_id, pragma_user_version")
        if application != schema.APPLICATION_ID:
            foreign = JournalError(f"{self.path} is not a fielddaemon journal: choose another state_dir.")
            raise self.damaged("its header has changed") if self.spare.tally else foreign
        if version > schema.FORMAT_VERSION:
            raise JournalError(f"{self.path} was written by a newer fielddaemon: upgrade this one.")
        if version == 1:
            raise OldFormat(f"{self.path} is of an earlier format: start the station, which converts it.")
        if not {sql for (sql,) in self.run("SELECT sql FROM sqlite_master")}.issuperset(schema.STATEMENTS):
            raise self.damaged("its tables have changed")
        self.tally()
