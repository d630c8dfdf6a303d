"""The topics that are fed from the journal, most urgent first."""

import json
from functools import partial

from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.scans import MEASUREMENT, ScanReader
from fielddaemon.station.journal.store import JournalReader
from fielddaemon.station.messages import Spectrum
from fielddaemon.station.mqtt.outbox import Feed

DECIMALS = 6  # of reflectance; a count is about 0.00003


def feeds(journal: JournalReader) -> list[Feed]:
    return [
        Feed("result", follows="result", window=16),
        Feed("event", follows="event", window=16),
        # Few at once, so that on a slow link a new result does not queue behind them.
        Feed("spectrum", follows="result", window=3, render=partial(_spectrum, ScanReader(journal))),
    ]


def _spectrum(scans: ScanReader, entry: Entry) -> str | None:
    result = json.loads(entry.message or "")
    if entry.kind != MEASUREMENT or not result["accepted"]:
        return None
    wavelengths, reflectance = scans.spectrum(entry)
    return Spectrum(
        **{name: result[name] for name in ("station", "id", "seq", "time", "sample_id")},
        panel_calibrated=result["panel_calibrated"],
        wavelengths=wavelengths.tolist(),
        reflectance=reflectance.round(DECIMALS).tolist(),
    ).to_json()
