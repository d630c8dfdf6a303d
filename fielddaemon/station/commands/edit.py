"""One action in the making. Whatever it changes in the journal is noted as an effect, which can be reversed."""

from typing import Any, Literal, NamedTuple

from fielddaemon.station.commands.progress import Progress
from fielddaemon.station.journal.entry import new_id
from fielddaemon.station.journal.records import RecordWriter
from fielddaemon.station.journal.sample_list import ListRow, SampleList
from fielddaemon.station.journal.samples import REPEATED_ID, Sample, namesake, read_sample, sample_of_entry
from fielddaemon.station.messages import MeterUndone, NoteUndone, Redone, Relabelled, Reply, SampleEvent, Undone


class Effect(NamedTuple):
    # entry: whether the entry `target` counts. label: a sample's ID and columns. row: the mark on a row of the list.
    kind: Literal["entry", "label", "row"]
    target: Any
    before: Any
    after: Any


class Edit:
    def __init__(self, records: RecordWriter, sample_list: SampleList, progress: Progress) -> None:
        self._records = records
        self.journal = records.journal
        self.sample_list = sample_list
        self.progress = progress
        self.id = new_id()
        self.name: tuple[str, str] | None = None  # its kind, and words for it; without them it cannot be undone
        self.effects: list[Effect] = []
        self.remarks: list[str] = []  # for the operator
        self.event: SampleEvent | None = None  # the last that it has published

    def reply(self, text: str, doubtful: bool = False) -> Reply:
        text, message = "\n".join([text, *self.remarks]), self.event.to_dict() if self.event else None
        return Reply(ok=True, text=text, message=message, tone="doubtful" if doubtful else None)

    def added(self, entry_id: str) -> None:
        self.effects.append(Effect("entry", entry_id, False, True))

    def add_event(self, kind: type[SampleEvent], sample: Sample, **fields: Any) -> None:
        """A reading or a note."""
        self.added(self._publish(kind, sample, **fields))

    def withdraw(self, entry_id: str, cause: str | None = None) -> None:
        """A measurement, estimate, reading or note. Entries with one `cause` can be restored together."""
        sample, fields = sample_of_entry(self.journal, entry_id), {"detail": {"cause": cause or self.id}}
        if entry_id in sample.withdrawn:
            return
        sample.withdrawn[entry_id] = self.id
        self.effects.append(Effect("entry", entry_id, True, False))
        if entry_id in sample.all_readings:
            self._publish(MeterUndone, sample, reading_id=entry_id, **_meter_fields(sample), **fields)
        elif entry_id in sample.all_notes:
            self._publish(NoteUndone, sample, note_id=entry_id, **fields)
        else:
            self._publish(Undone, sample, result_id=entry_id, **fields)

    def restore(self, entry_id: str) -> None:
        sample = sample_of_entry(self.journal, entry_id)
        if sample.withdrawn.pop(entry_id, None) is None:
            return
        self.effects.append(Effect("entry", entry_id, False, True))
        if entry_id in sample.all_readings:
            self._publish(Redone, sample, reading_id=entry_id, **_meter_fields(sample))
        elif entry_id in sample.all_notes:
            self._publish(Redone, sample, note_id=entry_id)
        else:
            self._publish(Redone, sample, result_id=entry_id, flags=self._id_flags(sample, sample.sample_id))

    def relabel(self, key: str, sample_id: str, columns: dict[str, str]) -> None:
        sample = read_sample(self.journal, key)
        self.effects.append(Effect("label", key, [sample.sample_id, sample.columns], [sample_id, columns]))
        flags = self._id_flags(sample, sample_id)
        self._publish(Relabelled, sample, sample_id=sample_id, was=sample.sample_id, columns=columns, flags=flags)

    def mark(self, row: ListRow, mark: str | None) -> None:
        self.effects.append(Effect("row", row.number, row.mark, mark))
        self.sample_list.set_mark(row.number, mark)

    def set(self, effect: Effect, value: Any) -> None:
        """To what an earlier action found, or left."""
        if effect.kind == "entry":
            (self.restore if value else self.withdraw)(effect.target)
        elif effect.kind == "label":
            self.relabel(effect.target, *value)
        else:
            self.sample_list.set_mark(effect.target, value)

    def _id_flags(self, sample: Sample, sample_id: str) -> str | None:
        return REPEATED_ID if sample.is_leaf and namesake(self.journal, sample_id, sample.id) else None

    def _publish(self, kind: type[SampleEvent], sample: Sample, **fields: Any) -> str:
        self.event = self._records.add(kind, sample.id, **sample.event_fields | fields)
        return self.event.id


def _meter_fields(sample: Sample) -> dict[str, Any]:
    return {"meter_value": sample.meter.get("meter_value"), "meter_readings": len(sample.readings)}
