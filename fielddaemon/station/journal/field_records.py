"""The journal as a source for `summary`."""

import json
from collections.abc import Callable, Iterable

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon.station.journal.export import sample_rows
from fielddaemon.station.journal.losses import Losses
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.sample_list import all_rows
from fielddaemon.station.journal.samples import Sample
from fielddaemon.summarising.records import FieldRecords, PanelCheck, Unmeasured
from fielddaemon.tables import SpectraTable
from fielddaemon.tables.numerals import to_number

# The spectra are only drawn, so this many bands do, and a season of them fits in a Pi's memory.
_BANDS = 200


def field_records(journal: JournalReader, samples: Iterable[Sample], is_wanted: Callable[[str], bool]) -> FieldRecords:
    """`samples` should include the rejected ones. `is_wanted` says whether a time lies in their period."""
    losses = Losses(journal)
    rows = sample_rows(journal, list(losses.survivors(samples)).copy, everything=True)
    header = list(map(str, next(rows)))
    width = next((at for at, name in enumerate(header) if to_number(name) is not None), len(header))
    bands = slice(width, None, max(1, (len(header) - width) // _BANDS))
    columns: dict[str, list[str]] = {name: [] for name in header[:width]}
    spectra = []
    for row in rows:
        for cells, cell in zip(columns.values(), row, strict=False):
            cells.append("" if cell is None else str(cell))
        spectra.append(np.array(row[bands], np.float64))
    wavelengths = np.array(header[bands], np.float64)
    reflectance = np.reshape(spectra, (len(spectra), len(wavelengths)))
    events = (json.loads(entry.message or "{}") for entry in journal.entries("panel_check", data=False))
    listed, damage = all_rows(journal), []
    try:
        losses.report()
    except UserError as error:
        damage.append(str(error))
    unmeasured = [Unmeasured(row.sample_id, row.columns, row.state == "skipped") for row in listed if not row.done]
    return FieldRecords(
        SpectraTable(columns["sample_id"], columns, wavelengths, reflectance, "sample_id"),
        unmeasured if listed else None,
        [PanelCheck(each["time"], each["drift_pct"], each["holds"]) for each in events if is_wanted(each["time"])],
        damage,
    )
