"""Meter readings onto samples. One that could land on the wrong leaf is refused."""

from collections.abc import Callable
from statistics import fmean

from fielddaemon.errors import UserError
from fielddaemon.station.commands import AddMeterReading, Undo
from fielddaemon.station.journal.entry import new_id
from fielddaemon.station.messages import MeterRead, MeterUndone, Reply
from fielddaemon.station.meter.settings import MeterSettings
from fielddaemon.station.samples.events import Events
from fielddaemon.station.samples.history import Sample, read_sample, standing_sample
from fielddaemon.station.samples.place import Order, Place


class Readings:
    def __init__(
        self, settings: MeterSettings, events: Events, order: Order, warnings: Callable[[], list[str]]
    ) -> None:
        self._settings = settings
        self._events = events
        self._order = order
        self._warnings = warnings

    def add(self, command: AddMeterReading) -> Reply:
        meter = self._settings
        if not meter.lowest <= command.value <= meter.highest:
            raise UserError(
                f"{command.value:g} is outside the meter's range of {meter.lowest:g} to {meter.highest:g}: "
                "read it again, or set lowest and highest under [meter]."
            )
        with self._order.moving() as place:
            sample = self._owner(place, command.result_id)
            if sample.meter.get("meter_unit", meter.unit) != meter.unit:
                raise UserError(
                    f"{sample.sample_id} has readings in {sample.meter['meter_unit']}, which cannot be averaged "
                    f"with {meter.unit}: undo those first."
                )
            values = [*(each["reading"] for each in sample.readings.values()), command.value]
            event = self._events.add(
                MeterRead,
                sample.id,
                **_names(sample),
                reading=command.value,
                meter_value=round(fmean(values), 6),
                meter_readings=len(values),
                meter_name=meter.name,
                meter_unit=meter.unit,
            )
        text = f"{sample.sample_id or 'The next sample'}: {event.meter_value:.4g} {meter.unit}"
        text += f", the mean of {len(values)} readings." if len(values) > 1 else "."
        warnings = self._warnings()
        return Reply.of(event, " ".join([text, *warnings]), tone="doubtful" if warnings else None)

    def undo(self, command: Undo) -> Reply:
        """The last reading of a sample, or the one that `result_id` names."""
        journal, place = self._events.journal, self._order.place
        entry = journal.get(command.result_id or "")
        reading_id = entry.id if entry and entry.kind == "meter" else None
        if entry and reading_id:
            sample = read_sample(journal, entry.about or "")
        elif place.coming and not command.result_id:
            sample = read_sample(journal, place.coming)
        else:
            sample = standing_sample(journal, command.result_id)
        reading = sample.readings.pop(reading_id or next(reversed(sample.readings), ""), None)
        name = sample.sample_id or "the next sample"
        if reading is None:
            raise UserError(f"There is no such meter reading on {name}, so nothing was undone.")
        event = self._events.add(
            MeterUndone,
            sample.id,
            **_names(sample),
            reading_id=reading["id"],
            meter_value=sample.meter.get("meter_value"),
            meter_readings=len(sample.readings),
        )
        return Reply.of(event, f"The reading {reading['reading']:g} of {name} is withdrawn.")

    def _owner(self, place: Place, result_id: str | None) -> Sample:
        journal = self._events.journal
        if result_id:
            return standing_sample(journal, result_id)
        if self._settings.comes_first:
            if sample := self._order.unfinished(place):
                return sample
            # After a rejection, a new reading may be for another leaf: those before it are left behind.
            if place.coming is None or place.coming_as:
                place.coming, place.coming_as = new_id(), None
            return read_sample(journal, place.coming)
        if not (place.last and place.in_hand):
            raise UserError(
                "The reading has no sample to go with, as the last was rejected or undone, or there is none: "
                "measure the leaf first."
            )
        return read_sample(journal, place.last)


def _names(sample: Sample) -> dict[str, str | None]:
    return {"result_id": sample.result["id"] if sample.results else sample.id, "sample_id": sample.sample_id or None}
