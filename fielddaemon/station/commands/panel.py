"""The white panel's own reflectance, from its calibration file."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fielddaemon.station.commands.subprocess_jobs.run import run_job
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.scans import PANEL, pack_curve, unpack_curve
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.procedure.readings import Curve


class Panel(NamedTuple):
    id: str  # of its journal entry
    reflectance: Curve


def load_panel(path: Path, journal: Journal) -> Panel:
    """Each file is read once, and journalled, so that a measurement outlives the file that calibrated it."""
    key = f"panel:{hashlib.sha256(path.read_bytes()).hexdigest()}"
    if (entry := journal.get(journal.by_key(key) or "")) is None:
        entry = Entry(PANEL, key=key, data=pack_curve(Curve(*np.array(run_job("panel", str(path))))))
        journal.append(entry)
    return Panel(entry.id, unpack_curve(entry.data))
