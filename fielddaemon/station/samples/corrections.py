"""`undo`, `relabel` and `note`. Each adds an event, and changes no entry."""

from fielddaemon.station.commands import AddNote, Relabel, Undo
from fielddaemon.station.journal.scans import MEASUREMENT
from fielddaemon.station.messages import Noted, Relabelled, Reply, Undone
from fielddaemon.station.samples.events import Events
from fielddaemon.station.samples.history import Sample, read_sample, standing_sample
from fielddaemon.station.samples.place import Order


class Corrections:
    def __init__(self, events: Events, order: Order) -> None:
        self._events = events
        self._journal = events.journal
        self._order = order

    def undo(self, command: Undo) -> Reply:
        """Withdraws the last measurement or, given a result, its whole sample."""
        if command.result_id is None and (rejected := self._just_rejected()):
            # Whoever presses undo after a rejection means that one, and must not lose the good sample before it.
            text = f"{rejected.sample_id} was rejected, so it never counted: undo again for the one before."
            return Reply.of(self._withdraw(rejected, rejected.id), text)
        sample = standing_sample(self._journal, command.result_id)
        was_latest = sample.id == standing_sample(self._journal, None).id
        position = sample.result.get("position", 1)
        with self._order.moving() as place:
            for result in sample.standing if command.result_id else [sample.result]:
                event = self._withdraw(sample, result["id"])
            place.in_hand = False
            if not sample.standing:
                self._order.withdrawn(place, sample, was_latest)
            if was_latest:
                place.last, place.open = (sample.id, True) if sample.standing else (None, False)
                place.coming = place.coming_as = None  # readings that were waiting are for another leaf
        what = f"Position {position} of {sample.sample_id}" if sample.standing else sample.sample_id
        return Reply.of(event, f"{what} is withdrawn.")

    def relabel(self, command: Relabel) -> Reply:
        sample = standing_sample(self._journal, command.result_id)
        with self._order.moving() as place:
            row = self._order.relabelled(place, sample, command.sample_id)
            event = self._events.add(
                Relabelled,
                sample.id,
                result_id=sample.result["id"],
                sample_id=command.sample_id,
                was=sample.sample_id,
                columns=row.columns if row else {},
            )
        return Reply.of(event, f"{sample.sample_id} is now {command.sample_id}.")

    def note(self, command: AddNote) -> Reply:
        sample = standing_sample(self._journal, command.result_id)
        event = self._events.add(
            Noted, sample.id, result_id=sample.result["id"], sample_id=sample.sample_id, note=command.text
        )
        return Reply.of(event, f"The note is kept with {sample.sample_id}.")

    def _just_rejected(self) -> Sample | None:
        last = next(self._journal.entries(MEASUREMENT, newest_first=True, data=False), None)
        sample = read_sample(self._journal, last.about or last.id) if last else None
        return sample if sample and not sample.result["accepted"] and not sample.withdrawn else None

    def _withdraw(self, sample: Sample, result_id: str) -> Undone:
        sample.withdrawn.add(result_id)
        return self._events.add(Undone, sample.id, result_id=result_id, sample_id=sample.sample_id)
