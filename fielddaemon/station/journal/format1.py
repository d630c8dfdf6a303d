"""Rows of format 1 as those of today. That format has no checksums, so its rows can only be taken on trust."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.rows import EntryHead, RowChange, memory_change

ENTRY_COLUMNS, MOST_ENTRIES = 11, 10**7
_ITS_ONLY_INSTRUMENT = {"kind": "fieldspec", "wavelengths": {"first_nm": 350, "step_nm": 1, "count": 2151}}


def entry_change(row: Sequence[Any]) -> RowChange:
    """Raises ValueError if it cannot be a row of `entry`. Data that are None count as lost."""
    number, entry_id, kind, time, about, key, topic, seq, message, detail, data = row
    texts = entry_id, kind, time, detail, about or "", key or "", topic or "", message or ""
    if not (all(isinstance(each, str) for each in texts) and isinstance(data, bytes | None)):
        raise ValueError("not an entry")
    json.loads(message or "{}")
    if "instrument" in (described := json.loads(detail)):
        described["instrument"] |= _ITS_ONLY_INSTRUMENT
        detail = json.dumps(described, separators=(",", ":"))
    head = EntryHead.of(number, Entry(kind, entry_id, time, about, key, topic, seq, message, detail, data or b""))
    return RowChange("entry", head._replace(data_checksum=None) if data is None else head, data or b"")


def other_changes(old: sqlite3.Connection) -> Iterator[RowChange]:
    for name, value in old.execute("SELECT name, value FROM memory"):
        yield memory_change(name, json.loads(value))
    for topic, seq in old.execute("SELECT topic, seq FROM delivery"):
        yield memory_change(f"delivered:{topic}", seq)
    for row in old.execute("SELECT row, sample_id, columns, done FROM listed"):
        yield RowChange("listed", row)
