"""What the page shows, as JSON."""

import re
from itertools import islice
from typing import Any

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon.station.commands.definitions import GetRows
from fielddaemon.station.commands.station import Station
from fielddaemon.station.journal.samples import Sample, all_samples, sample_of_entry
from fielddaemon.station.journal.scans import MEASUREMENT, ScanReader

RECENT = 12
_MOST_POINTS = 600  # a phone shows no more


def state(station: Station) -> dict[str, Any]:
    changes, meter = station.changes, station.context.settings.meter
    # The edition is read first: if anything changes meanwhile, the page asks again at once.
    shown: dict[str, Any] = {"edition": changes.edition, "busy": changes.busy_with}
    if outcome := changes.outcome:
        edition, reply = outcome
        tone = reply.tone or ("done" if reply.ok else "rejected")
        shown["outcome"] = {"edition": edition, "text": reply.text, "tone": tone, "message": reply.message}
    answers = changes.answers.items()
    return shown | {
        "answers": {name: reply.model_dump(include={"ok", "text", "stale"}) for name, reply in answers},
        "status": station.status().to_dict(),
        "recent": [_summary(each) for each in islice(all_samples(station.journal, newest_first=True), RECENT)],
        "bands": sorted({round(nm) for model in station.context.models.loaded for nm in model.info.bands}),
        "factors": [factor.name for factor in station.context.factors.needed().values()],
        "meter": {"unit": meter.unit, "comes_first": meter.comes_first},
    }


def any_sample(station: Station, result_id: str) -> dict[str, Any]:
    """However old."""
    return _summary(sample_of_entry(station.journal, result_id))


def list_rows(station: Station, start: str) -> dict[str, Any] | None:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", start):
        raise UserError("Give the number of the first row.")
    return station.execute(GetRows(start=int(start))).message


def spectrum(station: Station, result_id: str) -> list[list[float | None]]:
    entry = station.journal.get(result_id)
    try:
        if entry is None or entry.kind != MEASUREMENT:
            raise ValueError
        wavelengths, values = ScanReader(station.journal).spectrum(entry)
    except ValueError as error:
        raise UserError("That result has no spectrum.") from error
    step = len(values) // _MOST_POINTS + 1
    return [wavelengths[::step].tolist(), [round(each, 4) if np.isfinite(each) else None for each in values[::step]]]


def _summary(sample: Sample) -> dict[str, Any]:
    return {
        "sample_id": sample.sample_id,
        "counts": bool(sample.standing),
        "result": sample.result,
        "meter_value": sample.meter.get("meter_value"),
        "readings": [[name, each["reading"]] for name, each in sample.readings.items()],
        "notes": sample.notes,
    }
