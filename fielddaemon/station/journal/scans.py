"""Raw scans as journal entries, and back.

A reference entry holds the instrument, the dark and the white, once. A measurement entry holds its own counts
and names its reference. Reflectance is not stored, since it follows from these exactly. The classes here are
the file format: add fields with defaults, and change none.
"""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.store import JournalError, JournalReader
from fielddaemon.station.procedure.readings import Fault, Reading, Reference
from fielddaemon_drivers.fieldspec import Instrument, Scan, Settings

MEASUREMENT, REFERENCE = "measurement", "reference"


class InstrumentDetail(BaseModel):
    serial: int | None
    firmware: float
    splices: tuple[float, float]
    dark_correction: float
    assumed: tuple[str, ...] = ()


class ScanDetail(BaseModel):
    drift: int
    integration_index: int
    gains: tuple[int, int]
    offsets: tuple[int, int]
    samples: int
    saturated: tuple[str, ...] = ()
    cooler_alarms: tuple[str, ...] = ()


class ReferenceDetail(BaseModel):
    instrument: InstrumentDetail
    scans: list[ScanDetail]  # dark, white; the entry's data has a row of counts for each
    drift_sign: int
    refused: str | None = None  # the flag of the check that it failed


class MeasurementDetail(BaseModel):
    scans: list[ScanDetail]
    # One or the other, as a reference names its instrument.
    reference: str | None = None
    instrument: InstrumentDetail | None = None


def reference_entry(reference: Reference, fault: Fault | None) -> Entry:
    scans = [reference.dark, reference.white]
    detail = ReferenceDetail(
        instrument=InstrumentDetail(**asdict(reference.white.instrument)),
        scans=_describe(scans),
        drift_sign=reference.drift_sign,
        refused=fault.flag if fault else None,
    )
    return Entry(REFERENCE, reference.id, detail=_json(detail), data=_counts(scans))


def pack_reading(reading: Reading) -> tuple[str, bytes]:
    """The detail and the data of a measurement entry."""
    detail = MeasurementDetail(
        scans=_describe([reading.scan]),
        reference=reading.reference.id if reading.reference else None,
        instrument=None if reading.reference else InstrumentDetail(**asdict(reading.scan.instrument)),
    )
    return _json(detail), _counts([reading.scan])


class ScanReader:
    """Gives back what measurement entries hold. It keeps one reference, since neighbours share theirs."""

    def __init__(self, journal: JournalReader) -> None:
        self._journal = journal
        self._last: Reference | None = None

    def raw(self, measurement: Entry) -> tuple[list[Scan], Reference | None]:
        detail = MeasurementDetail.model_validate_json(measurement.detail)
        if detail.instrument:
            return _scans(detail.scans, measurement.data, Instrument(**dict(detail.instrument))), None
        reference = self._reference(detail.reference or "")
        return _scans(detail.scans, measurement.data, reference.white.instrument), reference

    def spectrum(self, accepted: Entry) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The wavelengths and the reflectance that the models were given."""
        (scan,), reference = self.raw(accepted)
        if reference is None:
            raise ValueError("A measurement without a reference has no reflectance")
        return scan.instrument.wavelengths, reference.reflectance(scan)

    def _reference(self, entry_id: str) -> Reference:
        if self._last is None or self._last.id != entry_id:
            if (entry := self._journal.get(entry_id)) is None:
                raise JournalError(f"{self._journal.path} lacks the reference {entry_id}: restore a backup.")
            detail = ReferenceDetail.model_validate_json(entry.detail)
            dark, white = _scans(detail.scans, entry.data, Instrument(**dict(detail.instrument)))
            self._last = Reference(entry_id, dark, white, detail.drift_sign)
        return self._last


def _json(detail: BaseModel) -> str:
    return detail.model_dump_json(exclude_defaults=True)


def _counts(scans: Sequence[Scan]) -> bytes:
    return b"".join(scan.counts.astype("<f4", copy=False).tobytes() for scan in scans)


def _describe(scans: Sequence[Scan]) -> list[ScanDetail]:
    return [
        ScanDetail(
            drift=scan.drift,
            integration_index=scan.settings.integration_index,
            gains=scan.settings.gains,
            offsets=scan.settings.offsets,
            samples=scan.samples,
            saturated=scan.saturated,
            cooler_alarms=scan.cooler_alarms,
        )
        for scan in scans
    ]


def _scans(details: Sequence[ScanDetail], data: bytes, instrument: Instrument) -> list[Scan]:
    rows = np.frombuffer(data, "<f4").reshape(len(details), -1)
    return [
        Scan(
            counts,
            detail.drift,
            Settings(detail.integration_index, detail.gains, detail.offsets),
            detail.samples,
            instrument,
            detail.saturated,
            detail.cooler_alarms,
        )
        for detail, counts in zip(details, rows, strict=True)
    ]
