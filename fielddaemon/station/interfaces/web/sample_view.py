"""Samples and estimates as the page shows them, as JSON."""

import heapq
import re
from itertools import islice
from typing import Any

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon.station.commands.station import Station
from fielddaemon.station.journal.samples import (
    Sample,
    all_samples,
    current_flags,
    read_sample,
    sample_of_entry,
    samples_with_id,
)
from fielddaemon.station.journal.scans import ESTIMATE, MEASUREMENT, ScanReader

Summary = dict[str, Any]

RECENT = 12
_ESTIMATES_AMONG_LEAVES = 3  # a sensor may bring one about every second
FOUND_AT_ONCE = 50
_MOST_POINTS = 600  # a phone shows no more


def recent(station: Station) -> list[Summary]:
    """Newest first."""
    leaves = list(islice(all_samples(station.journal, newest_first=True), RECENT))
    room = max(_ESTIMATES_AMONG_LEAVES, RECENT - len(leaves))
    estimates = islice(all_samples(station.journal, newest_first=True, kind=ESTIMATE), room)
    return [_summary(station, each) for each in sorted([*leaves, *estimates], key=lambda each: -each.seq)]


def any_sample(station: Station, result_id: str) -> Summary:
    """However old."""
    if not (sample := sample_of_entry(station.journal, result_id)).results:
        raise UserError("That reading's leaf has not been measured.")
    return _summary(station, sample)


def search(station: Station, sample_id: str, before: str) -> list[Summary]:
    """The leaves with that ID or, without one, everything. Newest first, from before the result with that `seq`."""
    if not re.fullmatch(r"[0-9]{0,15}", before):
        raise UserError("Give the number of a result.")
    journal, end = station.journal, int(before or 10**15)
    if sample_id:
        found = (each for each in samples_with_id(journal, sample_id) if each.seq < end)
    else:
        kinds = (journal.entries(kind, newest_first=True, data=False) for kind in (MEASUREMENT, ESTIMATE))
        entries = heapq.merge(*kinds, key=lambda entry: -(entry.seq or 0))
        found = (read_sample(journal, each.id) for each in entries if not each.about and (each.seq or 0) < end)
    return [_summary(station, each) for each in islice(found, FOUND_AT_ONCE)]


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


def _summary(station: Station, sample: Sample) -> Summary:
    def entries(texts: dict[str, Any]) -> list[dict[str, Any]]:
        return [{"id": key, "value": value, "counts": key not in sample.withdrawn} for key, value in texts.items()]

    return {
        "sample_id": sample.sample_id,
        "seq": sample.seq,
        "is_leaf": sample.is_leaf,
        "counts": bool(sample.standing),
        "result": sample.result,
        "flags": current_flags(station.journal, sample, sample.result),
        "meter_value": sample.meter.get("meter_value"),
        "readings": entries({key: each["reading"] for key, each in sample.all_readings.items()}),
        "notes": entries(sample.all_notes),
    }
