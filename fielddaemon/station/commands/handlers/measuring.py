"""`measure`, `retake`, `step` and files: which leaf and position a spectrum is for."""

from collections.abc import Callable
from contextlib import suppress

from fielddaemon.errors import UserError
from fielddaemon.station.commands.context import Context, Spectrometer
from fielddaemon.station.commands.definitions import Measure, RecordFile, Retake, Step, TakeReference
from fielddaemon.station.commands.handlers import reference
from fielddaemon.station.commands.recording import record
from fielddaemon.station.journal.disk import disk_state
from fielddaemon.station.journal.scans import Capture, pack_reading
from fielddaemon.station.journal.store import JournalError
from fielddaemon.station.messages import Reply
from fielddaemon.station.procedure.reference_states import EXPIRING, State
from fielddaemon.station.procedure.sample_states import Hand, SampleState


def step(context: Context, _: Step) -> Reply:
    """For a control with one button. The checks refuse whatever the operator did not mean."""
    if context.require_spectrometer().procedure.phase.state is not State.READY:
        return reference.take(context, TakeReference())
    return measure(context, Measure())


def measure(context: Context, command: Measure) -> Reply:
    return _scan(context, _aim(context, command.sample_id, stays_next=True))


def retake(context: Context, command: Retake) -> Reply:
    """By default the position that was asked for again, or the odd one, or the last."""
    hand = context.tracker.progress.hand
    if hand.state is SampleState.UNMEASURED and hand.position and command.position in (None, 1):
        return _scan(context, hand)
    sample = context.tracker.in_hand()
    taken = len(sample.positions)
    if command.position is not None and not 1 <= command.position <= taken:
        raise UserError(f"{sample.sample_id} has no position {command.position}: choose from 1 to {taken}.")
    asked_for = hand.position if hand.state is SampleState.REPEAT else None
    position = command.position or asked_for or sample.result.get("odd_position") or sample.result.get("position", 1)
    return _scan(context, hand.aimed_at_retake(sample.id, sample.sample_id, position))


def record_file(context: Context, command: RecordFile) -> Reply:
    reply = Reply(ok=True, text="")  # without words, so the operator hears nothing
    if (capture := command.capture) and not context.journal.by_key(capture.key or ""):
        reply = _record(context, lambda: capture, _aim(context, command.sample_id, not command.sample_id))
    with suppress(JournalError):  # it is then read again, and known by its key
        context.journal.remember(command.seen_as, True, synced=False)
    return reply


def _aim(context: Context, sample_id: str | None, stays_next: bool) -> Hand:
    progress = context.tracker.progress
    sample_id = sample_id or context.tracker.upcoming_id(progress)
    if progress.hand.is_unfinished and sample_id == progress.hand.sample_id:
        return progress.hand
    return progress.hand.aimed_at_new(sample_id, stays_next)


def _scan(context: Context, aimed: Hand) -> Reply:
    spectrometer = context.require_spectrometer()
    reply = _record(context, lambda: _capture(spectrometer), aimed)
    return reply.with_line(EXPIRING) if reply.ok and spectrometer.procedure.expiring else reply


def _record(context: Context, capture: Callable[[], Capture], aimed: Hand) -> Reply:
    try:
        reply = record(context, capture(), aimed)
    except Exception:
        context.tracker.scan_failed(aimed)
        raise
    return reply.with_line(disk_state(context.settings.state_dir).problem) if reply.ok else reply


def _capture(spectrometer: Spectrometer) -> Capture:
    reading = spectrometer.read()
    age = reading.reference_age_s
    return Capture(
        reading.reflectance,
        reading.faults,
        *pack_reading(reading),
        splices=reading.scan.instrument.splices,
        fields={"reference_age_s": None if age is None else round(age, 1)},
    )
