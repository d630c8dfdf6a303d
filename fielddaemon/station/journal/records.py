"""Messages on their way into the journal, from where they are published."""

import json
from typing import Any, TypeVar

from fielddaemon.station.journal.clock import WallClock
from fielddaemon.station.journal.entry import Entry, new_id
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import EventRecord, Record

E = TypeVar("E", bound=EventRecord)


class RecordWriter:
    def __init__(self, station: str, journal: Journal, clock: WallClock) -> None:
        self.station = station
        self.journal = journal
        self.clock = clock

    def heading(self, topic: str) -> dict[str, Any]:
        """The fields that every record begins with."""
        seq = self.journal.next_seq(topic)
        return {"station": self.station, "id": new_id(), "seq": seq, **self.clock.now()._asdict()}

    def append(self, kind: str, topic: str, record: Record, **stored: Any) -> None:
        entry = Entry(kind, record.id, record.time, topic=topic, seq=record.seq, message=record.to_json(), **stored)
        self.journal.append(entry)

    def add(self, kind: type[E], about: str | None = None, detail: object = None, **fields: object) -> E:
        event = kind.model_validate(self.heading("event") | fields)
        self.append(event.event, "event", event, about=about, detail=json.dumps(detail or {}))
        return event
