"""Which leaves with meter readings a model may learn from, and their spectra as that model is given them."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fielddaemon.doubts import OPTICAL_DOUBTS
from fielddaemon.station.commands.context import Context
from fielddaemon.station.journal.agreement import samples_with_readings
from fielddaemon.station.journal.errors import SpectrumLost
from fielddaemon.station.journal.samples import Sample, current_flags
from fielddaemon.station.procedure.readings import Floats
from fielddaemon_models.errors import ModelError

if TYPE_CHECKING:
    from fielddaemon_models.runtime import Model

MOST_LEAVES = 50  # so that an earlier crop fades out, and the new model fits in a Pi's memory beside the starter

# A FieldSpec's serial number. A file's instrument is known only by its wavelengths.
_Source = int | bytes | None


class MeterLeaf(NamedTuple):
    sample_id: str
    reading: float
    spectrum: Floats  # at the wavelengths that the model reads
    source: _Source


@dataclass
class MeterLeaves:
    wavelengths: Floats
    counted: list[MeterLeaf] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason, which follows a number

    @property
    def distinct(self) -> int:
        return len({leaf.sample_id.casefold() for leaf in self.counted})

    def save(self, path: Path) -> None:
        ids, readings, spectra, _ = zip(*self.counted, strict=True)
        np.savez(path, ids=ids, readings=readings, spectra=spectra, wavelengths=self.wavelengths)


def meter_leaves(context: Context, model: "Model", most: int) -> MeterLeaves:
    """Of the newest `most` samples that stand and have a reading."""
    leaves, sound = MeterLeaves(model.file.wavelengths[model.info.columns_read]), []
    samples = (each for each in samples_with_readings(context.journal) if each.standing and each.readings)
    for sample in sorted(islice(samples, min(most, MOST_LEAVES)), key=lambda each: each.seq):
        if isinstance(leaf := _doubt(context, sample) or _leaf(context, sample, model), str):
            leaves.left_out[leaf] += 1
        else:
            sound.append(leaf)
    for leaf in sound:
        if leaf.source == _source_in_use(context, newest=sound[-1].source):
            leaves.counted.append(leaf)
        else:
            leaves.left_out["from another instrument"] += 1
    return leaves


def _doubt(context: Context, sample: Sample) -> str | None:
    """A model's own flags are no reason: it has most to learn from the leaves that it finds strange."""
    meter, subject = context.settings.meter, context.settings.measuring.subject
    if any((each["meter_name"], each["meter_unit"]) != (meter.name, meter.unit) for each in sample.readings.values()):
        return "read with another meter"
    if sample.result.get("subject", subject) != subject:
        return "of another subject"
    if sample.readings_differ:
        return "with readings far apart"
    if OPTICAL_DOUBTS.intersection(current_flags(context.journal, sample, sample.result)):
        return "with a doubted spectrum"
    return None


def _leaf(context: Context, sample: Sample, model: "Model") -> MeterLeaf | str:
    """Or the reason why not."""
    panel, calibrated = sample.details[sample.result["id"]].get("panel"), model.info.panel_calibrated
    if calibrated and not panel:
        return "without the panel's calibration"
    if not calibrated and panel and context.panel and panel != context.panel.id:
        return "against another panel"
    try:
        entry = context.scans.entry(sample.result["id"])
        (wavelengths, reflectance), (scans, _) = context.scans.spectrum(entry, calibrated), context.scans.raw(entry)
        model.check_covers(wavelengths)
    except SpectrumLost:
        return "with a lost spectrum"
    except ModelError:
        return "without the model's wavelengths"
    spectrum = model.file.resampled(reflectance, wavelengths)[0, model.info.columns_read]
    if not np.isfinite(spectrum).all():
        return "without the model's wavelengths"
    source = scans[0].instrument.serial if scans else wavelengths.tobytes()
    return MeterLeaf(sample.sample_id, sample.meter["meter_value"], spectrum, source)


def _source_in_use(context: Context, newest: _Source) -> _Source:
    """That of the newest leaf, unless another FieldSpec has taken its place since."""
    instrument = context.spectrometer.driver.instrument if context.spectrometer else None
    return instrument.serial if instrument and not isinstance(newest, bytes) else newest
