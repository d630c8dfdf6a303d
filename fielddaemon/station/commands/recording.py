"""From a spectrum, whatever its source, to a committed result."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fielddaemon.station.commands import ordering
from fielddaemon.station.commands.assessment import SAME_AS_LAST, assess
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.edit import Edit
from fielddaemon.station.commands.queries import repeated_id_advice
from fielddaemon.station.journal.errors import SpectrumLost
from fielddaemon.station.journal.samples import REPEATED_ID, Sample, namesake, read_sample
from fielddaemon.station.journal.scans import MEASUREMENT, Capture
from fielddaemon.station.messages import Reply, Result, since
from fielddaemon.station.procedure.checks import check_sample
from fielddaemon.station.procedure.readings import Curve, ScanFault
from fielddaemon.station.procedure.sample_states import Hand, SampleChange, SampleState

_OTHER_GRID = ScanFault(
    "other_grid", "Its wavelengths differ from those of the earlier positions: use one instrument for a sample."
)


def record(context: Context, capture: Capture, aimed: Hand, attended: bool) -> Reply:
    """As the position of the leaf that the scan was aimed at. Only an operator who attends is asked to repeat one."""
    tracker = context.tracker
    sample = read_sample(context.journal, aimed.key) if aimed.has_spectrum and aimed.key else None
    row = None if sample else tracker.row_for(tracker.progress, aimed.sample_id)
    capture.detail.subject = context.settings.measuring.subject
    capture.detail.columns = sample.columns if sample else row.columns if row else {}
    fields = _common_fields(context, capture, aimed.sample_id)
    positions = _surviving_positions(context, sample) if sample else []
    if sample and len(positions) < len(sample.positions):  # this scan stands in for one that is lost
        aimed = replace(aimed, state=SampleState.PARTIAL, position=len(positions) + 1)
    faults = _faults(capture, [curve for _, curve in positions])
    with tracker.edit() as edit:
        edit.progress.hand = aimed
        if faults or capture.reflectance is None:
            result = Result(
                accepted=False, flags=";".join(each.flag for each in faults), reason=faults[0].reason, **fields
            )
            _append(context, edit, result, capture, about=None)
            edit.name = "rejection", f"the rejected scan of {aimed.sample_id}"
            reply = Reply.of(result, since(f"{result.sample_id} was rejected", faults[0].reason), ok=False)
        else:
            if not sample:
                fields["id"] = aimed.key or fields["id"]
                edit.progress.hand = replace(aimed, key=fields["id"])
                ordering.begun(edit, fields["id"], aimed.sample_id, row)
            reply = _accept(context, edit, capture, capture.reflectance, fields, sample, positions, attended)
    return reply.with_line("\n".join(edit.remarks))


def _accept(
    context: Context,
    edit: Edit,
    capture: Capture,
    reflectance: Curve,
    fields: dict[str, Any],
    sample: Sample | None,
    positions: list[tuple[str, Curve]],
    attended: bool,
) -> Reply:
    hand = edit.progress.hand
    key, position = hand.key or "", hand.position or 1
    replaced = positions[position - 1][1] if hand.state is SampleState.REPEAT else None
    positions[position - 1 : position] = [(fields["id"], reflectance)]
    capture.detail.positions = [each for each, _ in positions] if len(positions) > 1 else []
    capture.detail.panel = context.panel.id if context.panel else None

    assessment = assess(context, [curve for _, curve in positions], position, capture.splices, replaced)
    assessment.measure_again &= attended
    estimates = assessment.estimates
    capture.detail.units = {
        each.name: each.unit
        for each in context.runner.status()
        if each.unit and f"model_{each.name}" in estimates.fields
    }
    if attended and capture.detail.subject == "leaf" and context.tracker.recent.is_last_again(reflectance, key):
        estimates.flags.append(SAME_AS_LAST)
    advice = [assessment.advice]
    if namesake(context.journal, hand.sample_id, key):
        estimates.flags.append(REPEATED_ID)
        if not sample and not edit.sample_list.row_of(key):  # a row that was still to do asked for this ID
            edit.progress.queried = key
            advice.append(repeated_id_advice(hand.sample_id))
    result = Result(
        accepted=True,
        flags=";".join(estimates.flags),
        advice=" ".join(filter(None, advice)) or None,
        measure_again=assessment.measure_again or None,
        panel_calibrated=bool(context.panel),
        replaces=sample.result["id"] if sample else None,
        **fields | estimates.fields,
    )
    _append(context, edit, result, capture, about=sample.id if sample else None)
    context.tracker.recent.add(key, result.id, reflectance, assessment.is_sound)

    # A position that is still odd after its retake is how the leaf is, and is not asked for again.
    one_is_odd = assessment.odd_position not in (None, position if replaced else None)
    edit.progress.hand = hand.with_positions(len(positions), context.tracker.positions, one_is_odd)
    if assessment.measure_again:
        edit.progress.hand = hand.after(SampleChange.BADLY_CLIPPED, position=position)
    name = f"{result.sample_id}, position {position}" if result.position else result.sample_id
    edit.name = "measurement", f"the {'retake' if replaced else 'measurement'} of {name}"
    text = f"{name}: {'; '.join(estimates.words) or 'saved'}" + (f". {result.advice}" if result.advice else "")
    return Reply.of(result, text, tone=assessment.tone)


def _surviving_positions(context: Context, sample: Sample) -> list[tuple[str, Curve]]:
    positions = []
    for each in sample.positions:
        with suppress(SpectrumLost):
            positions.append((each, context.scans.position(each)))
    return positions


def _common_fields(context: Context, capture: Capture, sample_id: str) -> dict[str, Any]:
    return {
        **context.records.heading("result"),
        "sample_id": sample_id,
        "subject": capture.detail.subject,
        "operator": context.tracker.operator,
        **(context.gps_fields() if capture.detail.scans else {}),  # a file may have been made elsewhere
        **capture.fields,
        **capture.detail.columns,
    }


def _faults(capture: Capture, earlier: Sequence[Curve]) -> Sequence[ScanFault]:
    if capture.faults or capture.reflectance is None:
        return capture.faults
    if earlier and not np.array_equal(earlier[0].wavelengths, capture.reflectance.wavelengths):
        return [_OTHER_GRID]
    fault = check_sample(capture.reflectance, capture.detail.subject)
    return [fault] if fault else []


def _append(context: Context, edit: Edit, result: Result, capture: Capture, about: str | None) -> None:
    stored = {"key": capture.key, "detail": capture.detail.model_dump_json(exclude_defaults=True), "data": capture.data}
    context.records.append(MEASUREMENT, "result", result, about=about, **stored)
    edit.added(result.id)
