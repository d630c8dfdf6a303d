"""Samples as the rows of a table that `train` reads as it is."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np

from fielddaemon.station.export.selection import within
from fielddaemon.station.journal.scans import ScanReader
from fielddaemon.station.journal.store import JournalReader
from fielddaemon.station.models.factors import ESTIMATE
from fielddaemon.station.models.predictor import Predictor
from fielddaemon.station.procedure.readings import Curve
from fielddaemon.station.samples.history import Sample

if TYPE_CHECKING:
    from fielddaemon_models.runtime import Model

Row = Sequence[str | float | None]
Selection = Callable[[], Iterable[Sample]]  # gives the same each time, so freeze a journal that is in use
Line = tuple[dict[str, Any], Curve | None]

# Always there, so that an export's first columns do not depend on the day.
_FIRST = ("sample_id", "time", "time_trusted", "meter_value", "panel_calibrated")
OWN_COLUMNS = (*_FIRST, "result_id", "meter_readings", "meter_name", "meter_unit", "notes", "withdrawn", "scan")
_LEFT_OUT = {"schema", "id", "replaces", "advice"}
_DECIMALS = 6  # of reflectance; a count is about 0.00003


def sample_rows(
    journal: JournalReader,
    samples: Selection,
    everything: bool = False,
    calibrated: bool = True,
    models: Sequence["Model"] = (),
) -> Iterator[Row]:
    """The header, then a row for each sample. `models` predict again, in place of any of the same name."""
    scans, predictor = ScanReader(journal), Predictor(lambda: models, has_panel=True)
    superseded = {f"{kind}_{model.info.name}" for model in models for kind in ("flags", "model", "spread")}
    superseded |= {column for model in models for column in model.columns}

    def line(sample: Sample) -> Line:
        result = sample.result
        cells, entry = _cells(sample, result, everything), journal.get(result["id"])
        if not result["accepted"] or entry is None:
            return cells, None
        cells["panel_calibrated"] &= calibrated
        if models:
            again = predictor.predict([scans.position(each) for each in sample.positions], scans.panel(entry))
            cells = {name: value for name, value in cells.items() if name not in superseded} | again.fields
            cells["flags"] = _flags_now(result, cells)
        wavelengths, reflectance = scans.spectrum(entry, calibrated)
        return cells, Curve(wavelengths, reflectance.round(_DECIMALS))

    return _table(lambda: map(line, samples()))


def count_rows(journal: JournalReader, samples: Selection, everything: bool) -> Iterator[Row]:
    """A row of raw counts for each measurement, after rows for the dark and the white of each new reference."""

    def lines() -> Iterator[Line]:
        reader, last_reference = ScanReader(journal), None
        for sample in samples():
            wanted = (
                sample.results if everything else [each for each in sample.standing if each["id"] in sample.positions]
            )
            for result in wanted:
                entry = journal.get(result["id"])
                targets, reference = reader.raw(entry) if entry else ([], None)
                scans = [("target", _cells(sample, result, everything), scan) for scan in targets]
                if reference and reference.id != last_reference:
                    last_reference = reference.id
                    scans[:0] = [("dark", {}, reference.dark), ("white", {}, reference.white)]
                for kind, cells, scan in scans:
                    settings = {
                        "scan": kind,
                        "reference_id": reference.id if reference else None,
                        "integration_ms": scan.settings.integration_ms,
                        "gains": "/".join(map(str, scan.settings.gains)),
                        "drift": scan.drift,
                    }
                    counts = Curve(scan.instrument.wavelengths, scan.counts.astype(np.float64).round(3))
                    yield {"sample_id": kind} | cells | settings, counts

    return _table(lines)


def estimate_rows(journal: JournalReader, first: date | None, last: date | None, everything: bool) -> Iterator[Row]:
    def lines() -> Iterator[Line]:
        for entry in journal.entries(ESTIMATE):
            result = json.loads(entry.message or "")
            if (everything or result["accepted"]) and within(result["time"], first, last):
                # A factor goes under its own name, as in the table that its model was trained on.
                yield {name.removeprefix("factor_"): cell for name, cell in _result_cells(result).items()}, None

    return _table(lines, _FIRST[:3])


def _result_cells(result: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in result.items() if name not in _LEFT_OUT} | {"result_id": result["id"]}


def _cells(sample: Sample, result: Mapping[str, Any], everything: bool) -> dict[str, Any]:
    cells = _result_cells(result)
    for name in sample.details[result["id"]].get("columns", ()):  # a new label brings its own
        del cells[name]
    cells = sample.columns | sample.meter | cells | {"sample_id": sample.sample_id}
    if sample.notes:
        cells["notes"] = "; ".join(sample.notes)
    if everything:
        cells["withdrawn"] = result["id"] in sample.withdrawn
    else:
        del cells["accepted"]
    return cells


def _flags_now(result: Mapping[str, Any], cells: Mapping[str, Any]) -> str:
    """The scan's own flags, and those of the models that now speak for it."""

    def of_models(fields: Mapping[str, Any]) -> list[str]:
        return [flag for name, flags in fields.items() if name.startswith("flags_") for flag in flags.split(";")]

    own = [flag for flag in result["flags"].split(";") if flag not in of_models(result)]
    return ";".join(dict.fromkeys(filter(None, of_models(cells) + own)))


def _table(lines: Callable[[], Iterable[Line]], first: Sequence[str] = _FIRST) -> Iterator[Row]:
    """The header needs every line, so they are gone through twice, and memory stays flat."""
    columns, grids = dict.fromkeys(first), set[bytes]()
    for cells, curve in lines():
        columns |= dict.fromkeys(cells)
        grids.add(curve.wavelengths.tobytes() if curve else b"")
    bands = np.unique(np.frombuffer(b"".join(grids)))
    places = {grid: bands.searchsorted(np.frombuffer(grid)) for grid in grids}
    yield [*columns, *(f"{nm:.10g}" for nm in bands)]
    for cells, curve in lines():
        row = np.full(len(bands), np.nan)
        if curve:
            row[places[curve.wavelengths.tobytes()]] = curve.values
        yield [*(_cell(cells.get(name)) for name in columns), *row.tolist()]


def _cell(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value
