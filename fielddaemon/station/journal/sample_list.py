"""The sample list in use. It lives in the journal, so that its length costs no memory."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from fielddaemon.station.journal.store import Journal


class ListRow(NamedTuple):
    number: int  # from 1
    sample_id: str
    columns: dict[str, str]


class SampleList:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def replace(self, rows: Iterable[tuple[str, dict[str, str]]], keep_done: bool) -> None:
        run = self._journal.run
        done: dict[str, list[str]] = {}
        for sample_id, sample in run("SELECT sample_id, done FROM listed WHERE done IS NOT NULL AND ?", [keep_done]):
            done.setdefault(sample_id, []).append(sample)
        run("DELETE FROM listed")
        for number, (sample_id, columns) in enumerate(rows, 1):
            sample = done[sample_id].pop(0) if done.get(sample_id) else None
            run("INSERT INTO listed VALUES (?, ?, ?, ?)", [number, sample_id, json.dumps(columns), sample])

    def size(self) -> int:
        return int(self._journal.run("SELECT max(row) FROM listed")[0][0] or 0)

    def count_done(self) -> int:
        return int(self._journal.run("SELECT count(*) FROM listed WHERE done IS NOT NULL")[0][0])

    def at(self, number: int) -> ListRow | None:
        return self._first("row = ?", number)

    def find(self, sample_id: str, start: int) -> ListRow | None:
        """Where an ID is listed more than once: the next from `start` that is still to do."""
        return self._first("sample_id = ? ORDER BY done IS NOT NULL, row < ?, row", sample_id, start)

    def next_to_do(self, after: int) -> int:
        """One past the end if there is none."""
        row = self._first("row > ? AND done IS NULL ORDER BY row", after)
        return row.number if row else self.size() + 1

    def tick(self, row: ListRow, sample: str) -> None:
        self._journal.run("UPDATE listed SET done = ? WHERE row = ?", [sample, row.number])

    def untick(self, sample: str) -> ListRow | None:
        row = self._first("done = ?", sample)
        self._journal.run("UPDATE listed SET done = NULL WHERE done = ?", [sample])
        return row

    def _first(self, condition: str, *values: object) -> ListRow | None:
        rows = self._journal.run(f"SELECT row, sample_id, columns FROM listed WHERE {condition} LIMIT 1", values)
        return ListRow(rows[0][0], rows[0][1], json.loads(rows[0][2])) if rows else None
