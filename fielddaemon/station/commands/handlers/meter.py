"""Meter readings onto samples. One that could land on the wrong leaf is refused."""

from statistics import fmean

from fielddaemon.errors import UserError
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import AddMeterReading, Undo
from fielddaemon.station.commands.tracker import Progress
from fielddaemon.station.journal.entry import new_id
from fielddaemon.station.journal.samples import Sample, read_sample
from fielddaemon.station.messages import MeterRead, MeterUndone, Reply
from fielddaemon.station.procedure.sample_states import SampleChange, SampleState


def add_reading(context: Context, command: AddMeterReading) -> Reply:
    meter = context.settings.meter
    if not meter.lowest <= command.value <= meter.highest:
        raise UserError(
            f"{command.value:g} is outside the meter's range of {meter.lowest:g} to {meter.highest:g}: "
            "read it again, or set lowest and highest under [meter]."
        )
    if not command.result_id and context.file_is_arriving():
        raise UserError("A new file is still being read: wait for its result, and give the reading again.")
    with context.tracker.edit() as progress:
        sample = _owner(context, progress, command.result_id)
        if sample.meter.get("meter_unit", meter.unit) != meter.unit:
            raise UserError(
                f"{sample.sample_id} has readings in {sample.meter['meter_unit']}, which cannot be averaged "
                f"with {meter.unit}: undo those first."
            )
        values = [*(each["reading"] for each in sample.readings.values()), command.value]
        event = context.records.add(
            MeterRead,
            sample.id,
            **sample.event_fields,
            reading=command.value,
            meter_value=round(fmean(values), 6),
            meter_readings=len(values),
            meter_name=meter.name,
            meter_unit=meter.unit,
        )
    text = f"{sample.sample_id or 'The next sample'}: {event.meter_value:.4g} {meter.unit}"
    text += f", the mean of {len(values)} readings." if len(values) > 1 else "."
    warnings = context.comparison.warnings()
    return Reply.of(event, " ".join([text, *warnings]), tone="doubtful" if warnings else None)


def undo_reading(context: Context, command: Undo) -> Reply:
    """The last reading of a sample, or the one that `result_id` names."""
    journal, hand = context.journal, context.tracker.progress.hand
    entry = journal.get(command.result_id or "")
    reading_id = entry.id if entry and entry.kind == "meter" else None
    if entry and reading_id:
        sample = read_sample(journal, entry.about or "")
    elif hand.key and not command.result_id:
        sample = read_sample(journal, hand.key)
    else:
        sample = context.tracker.named_or_in_hand(command.result_id)
    reading = sample.readings.pop(reading_id or next(reversed(sample.readings), ""), None)
    name = sample.sample_id or "the next sample"
    if reading is None:
        raise UserError(f"There is no such meter reading on {name}, so nothing was undone.")
    event = context.records.add(
        MeterUndone,
        sample.id,
        **sample.event_fields,
        reading_id=reading["id"],
        meter_value=sample.meter.get("meter_value"),
        meter_readings=len(sample.readings),
    )
    return Reply.of(event, f"The reading {reading['reading']:g} of {name} is withdrawn.")


def _owner(context: Context, progress: Progress, result_id: str | None) -> Sample:
    hand = progress.hand
    if result_id or hand.is_unfinished or not context.settings.meter.comes_first:
        return context.tracker.named_or_in_hand(result_id)
    # After a rejection, a new reading may be for another leaf, so those before it are left behind.
    if hand.state is not SampleState.READINGS_FIRST:
        upcoming = context.tracker.upcoming_id(progress)
        progress.hand = hand.after(SampleChange.READING_FIRST, key=new_id(), sample_id=upcoming)
    return read_sample(context.journal, progress.hand.key or "")
