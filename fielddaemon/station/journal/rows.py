"""Rows as they are stored: each with a checksum, and each written as a `RowChange`."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from fielddaemon.station.journal import schema
from fielddaemon.station.journal.entry import Entry

TALLY = "tally"  # its name in the table `memory`
# Memory that would take too much room in the spare, and that the station can do without.
DISPENSABLE = ("action", "command:", "file:")
# Damage can turn a value into bytes, which `repr` lets through to a checksum that does not match.
_AS_JSON = json.JSONEncoder(default=repr)


class EntryHead(NamedTuple):
    """The columns of `entry` that its checksum covers."""

    number: int
    id: str
    kind: str
    time: str
    about: str | None = None
    key: str | None = None
    topic: str | None = None
    seq: int | None = None
    message: str | None = None
    detail: str = "{}"
    data_checksum: int | None = None

    @classmethod
    def of(cls, number: int, e: Entry) -> Self:
        return cls(
            number, e.id, e.kind, e.time, e.about, e.key, e.topic, e.seq, e.message, e.detail, zlib.crc32(e.data)
        )

    def entry(self, data: bytes = b"") -> Entry:
        _, entry_id, kind, time, about, key, topic, seq, message, detail, _ = self
        return Entry(kind, entry_id, time, about, key, topic, seq, message, detail, data)

    def fits(self, data: object) -> bool:
        return isinstance(data, bytes) and (zlib.crc32(data) == self.data_checksum or (self.is_lost and not data))

    @property
    def is_lost(self) -> bool:
        return self.data_checksum is None


HEAD_COLUMNS = ", ".join([*EntryHead._fields, "checksum"])


class RowChange(NamedTuple):
    """A row to write, without its checksum. One of `listed` without values empties that table."""

    table: Literal["entry", "memory", "listed"]
    values: Sequence[Any] = ()
    data: bytes = b""

    def write(self, db: sqlite3.Connection) -> None:
        row = (*self.values, checksum(self.values))
        if self.table == "entry":
            shared = EntryHead(*self.values).kind in schema.DUPLICATED_KINDS
            for table in ("entry", "duplicate") if shared else ("entry",):
                db.execute(f"INSERT INTO {table} VALUES ({'?, ' * len(row)}?)", (*row, self.data))
        elif self.table == "memory":  # in place, which leaves the index's page out of the commit
            db.execute(
                "INSERT INTO memory VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = ?2, checksum = ?3", row
            )
        elif self.values:
            db.execute("INSERT OR REPLACE INTO listed VALUES (?, ?, ?, ?, ?)", row)
        else:
            db.execute("DELETE FROM listed")


@dataclass(frozen=True)
class Tally:
    """How much the journal holds. The spare has it too, which shows up a journal that has lost its end."""

    commits: int = 0
    entries: int = 0
    seq: dict[str, int] = field(default_factory=dict)  # the last of each topic

    def including(self, head: EntryHead) -> "Tally":
        return self.covering(Tally(0, head.number, {head.topic: head.seq} if head.topic and head.seq else {}))

    def covering(self, other: "Tally") -> "Tally":
        later = {topic: seq for topic, seq in other.seq.items() if seq > self.seq.get(topic, 0)}
        return Tally(max(self.commits, other.commits), max(self.entries, other.entries), self.seq | later)

    def change(self) -> RowChange:
        return memory_change(TALLY, vars(self))


def memory_change(name: str, value: object) -> RowChange:
    return RowChange("memory", (name, json.dumps(value)))


def checksum(values: Sequence[object]) -> int:
    return zlib.crc32(_AS_JSON.encode(values).encode())


def is_sound(row: Sequence[object]) -> bool:
    """For a row that ends with its checksum."""
    return checksum(row[:-1]) == row[-1]


def create_tables(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA page_size = {schema.PAGE_BYTES}")
    db.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {schema.FORMAT_VERSION}")
    for statement in schema.STATEMENTS:
        db.execute(statement)
    Tally().change().write(db)
