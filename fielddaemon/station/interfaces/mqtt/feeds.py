"""The topics that are fed from the journal, most urgent first."""

import json
from functools import partial

from fielddaemon.station.interfaces.mqtt.outbox import Feed
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.errors import SpectrumLost
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.scans import MEASUREMENT, ScanReader
from fielddaemon.station.messages import SpectrumMessage

DECIMALS = 6  # of reflectance; a count is about 0.00003


def feeds(journal: JournalReader, spectra: bool) -> list[Feed]:
    bulk = [Feed("spectrum", follows="result", render=partial(_spectrum, ScanReader(journal)))] if spectra else []
    return [Feed("result", follows="result"), Feed("event", follows="event"), *bulk]


def _spectrum(scans: ScanReader, entry: Entry) -> str | None:
    result = json.loads(entry.message or "")
    if entry.kind != MEASUREMENT or not result["accepted"]:
        return None
    try:
        wavelengths, reflectance = scans.spectrum(entry)
    except SpectrumLost:
        return None
    return SpectrumMessage(
        **{name: result[name] for name in ("station", "id", "seq", "time", "sample_id")},
        panel_calibrated=result["panel_calibrated"],
        wavelengths=wavelengths.tolist(),
        reflectance=reflectance.round(DECIMALS).tolist(),
    ).to_json()
