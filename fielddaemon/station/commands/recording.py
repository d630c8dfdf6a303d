"""From a spectrum, whatever its source, to a committed result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fielddaemon.station.commands import ordering
from fielddaemon.station.commands.context import Context
from fielddaemon.station.journal.samples import Sample, read_sample
from fielddaemon.station.journal.scans import MEASUREMENT, Capture
from fielddaemon.station.messages import Reply, Result, Tone, since
from fielddaemon.station.models.runner import Estimates
from fielddaemon.station.procedure.checks import check_sample, doubts
from fielddaemon.station.procedure.positions import agreement
from fielddaemon.station.procedure.readings import Curve, Fault
from fielddaemon.station.procedure.sample_states import Hand

_ADVICE = {
    "splice_step": "There is a step between detectors: if it recurs, take a new reference.",
    "noisy": "The scan is noisy: check the light, or average more scans.",
    "outside_domain": "It is unlike what the model knows: if the sample was badly placed, undo and measure again.",
}
_OTHER_GRID = Fault(
    "other_grid", "Its wavelengths differ from those of the earlier positions: use one instrument for a sample."
)


def record(context: Context, capture: Capture, aimed: Hand) -> Reply:
    """As the position of the leaf that the scan was aimed at."""
    tracker = context.tracker
    sample = read_sample(context.journal, aimed.key) if aimed.has_spectrum and aimed.key else None
    row = None if sample else tracker.row_for(tracker.progress, aimed.sample_id)
    capture.detail.subject = context.settings.measuring.subject
    capture.detail.columns = sample.columns if sample else row.columns if row else {}
    fields = _common_fields(context, capture, aimed.sample_id)
    positions = [(each, context.scans.position(each)) for each in sample.positions] if sample else []
    faults = _faults(capture, [curve for _, curve in positions])
    with tracker.edit() as progress:
        progress.hand = aimed
        if faults or capture.reflectance is None:
            return _reject(context, capture, fields, faults)
        if not sample:
            fields["id"] = aimed.key or fields["id"]
            ordering.begun(tracker, progress, fields["id"], aimed.sample_id, row)
        slot = (aimed.position or 1) - 1
        positions[slot : slot + 1] = [(fields["id"], capture.reflectance)]
        progress.hand = replace(aimed, key=aimed.key or fields["id"]).with_positions(len(positions), tracker.positions)
        return _accept(context, capture, fields, sample, dict(positions), slot)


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


def _faults(capture: Capture, earlier: Sequence[Curve]) -> Sequence[Fault]:
    if capture.faults or capture.reflectance is None:
        return capture.faults
    if earlier and not np.array_equal(earlier[0].wavelengths, capture.reflectance.wavelengths):
        return [_OTHER_GRID]
    fault = check_sample(capture.reflectance, capture.detail.subject)
    return [fault] if fault else []


def _reject(context: Context, capture: Capture, fields: dict[str, Any], faults: Sequence[Fault]) -> Reply:
    flags, reason = ";".join(fault.flag for fault in faults), faults[0].reason
    result = Result(accepted=False, flags=flags, reason=reason, **fields)
    _append(context, result, capture, about=None)
    return Reply.of(result, since(f"{result.sample_id} was rejected", reason), ok=False)


def _accept(
    context: Context,
    capture: Capture,
    fields: dict[str, Any],
    sample: Sample | None,
    positions: dict[str, Curve],
    slot: int,
) -> Reply:
    capture.detail.positions = list(positions) if len(positions) > 1 else []
    capture.detail.panel = context.panel.id if context.panel else None
    estimates = _estimate(context, list(positions.values()), slot, capture)
    result = Result(
        accepted=True,
        flags=";".join(estimates.flags),
        advice=_advice(estimates),
        panel_calibrated=bool(context.panel),
        replaces=sample.result["id"] if sample else None,
        **fields | estimates.fields,
    )
    _append(context, result, capture, about=sample.id if sample else None)
    return Reply.of(result, _in_words(result, estimates), tone=_tone(estimates))


def _estimate(context: Context, curves: Sequence[Curve], slot: int, capture: Capture) -> Estimates:
    estimates = context.runner.predict(curves, context.panel.reflectance if context.panel else None)
    estimates.flags += doubts(curves[slot], capture.splices, capture.detail.subject)
    if (wanted := context.tracker.positions) > 1 or len(curves) > 1:
        estimates.fields |= {"position": slot + 1, "positions": len(curves), "complete": len(curves) >= wanted}
    if len(curves) > 1:
        spread, odd = agreement(curves)
        estimates.fields |= {"spread": round(spread, 5), "odd_position": odd}
        estimates.flags += ["odd_position"] if odd else []
    return estimates


def _append(context: Context, result: Result, capture: Capture, about: str | None) -> None:
    detail = capture.detail.model_dump_json(exclude_defaults=True)
    context.records.append(
        MEASUREMENT, "result", result, about=about, key=capture.key, detail=detail, data=capture.data
    )


def _advice(estimates: Estimates) -> str | None:
    if odd := estimates.fields.get("odd_position"):
        return f"Position {odd} is unlike the rest: retake it."
    return next((advice for flag, advice in _ADVICE.items() if flag in estimates.flags), None)


def _in_words(result: Result, estimates: Estimates) -> str:
    name = f"{result.sample_id}, position {result.position}" if result.position else result.sample_id
    return f"{name}: {'; '.join(estimates.words) or 'saved'}" + (f". {result.advice}" if result.advice else "")


def _tone(estimates: Estimates) -> Tone:
    if estimates.withheld:
        return "withheld"
    return "doubtful" if set(estimates.flags) - {"no_skill"} else "accepted"
