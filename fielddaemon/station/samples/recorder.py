"""From a spectrum, whatever its source, to a committed result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon.station.journal.scans import MEASUREMENT, MeasurementDetail, ScanReader
from fielddaemon.station.messages import Reply, Result, Tone, since
from fielddaemon.station.models.predictor import Estimates, Predictor
from fielddaemon.station.procedure.checks import check_sample, doubts
from fielddaemon.station.procedure.positions import agreement
from fielddaemon.station.procedure.readings import Curve, Fault
from fielddaemon.station.samples.events import Events
from fielddaemon.station.samples.history import Sample, read_sample
from fielddaemon.station.samples.panel import load_panel
from fielddaemon.station.samples.place import Order, Place
from fielddaemon.station.samples.settings import MeasuringSettings

_ADVICE = {
    "splice_step": "There is a step between detectors: if it recurs, take a new reference.",
    "noisy": "The scan is noisy: check the light, or average more scans.",
    "outside_domain": "It is unlike what the model knows: if the sample was badly placed, undo and measure again.",
}
_OTHER_GRID = Fault(
    "other_grid", "Its wavelengths differ from those of the earlier positions: use one instrument for a sample."
)


@dataclass(frozen=True)
class Capture:
    """What a source delivers. Reflectance may be None only with a fault."""

    reflectance: Curve | None
    faults: Sequence[Fault]
    detail: MeasurementDetail
    data: bytes
    splices: Sequence[float] = ()
    fields: Mapping[str, object] = field(default_factory=dict)  # for the result message
    key: str | None = None


class Recorder:
    def __init__(
        self,
        settings: MeasuringSettings,
        events: Events,
        order: Order,
        predictor: Predictor,
        whereabouts: Callable[[], Mapping[str, float]],
    ) -> None:
        self._settings = settings
        self._events = events
        self._order = order
        self._predictor = predictor
        self._whereabouts = whereabouts
        self._scans = ScanReader(events.journal)
        self._panel = load_panel(settings.panel_file, events.journal) if settings.panel_file else None

    def position_to_retake(self, wanted: int | None) -> int:
        """Of the last sample: by default the odd one, or else the last."""
        if (last := self._order.place.last) is None:
            raise UserError("There is no last sample to retake: measure one.")
        sample = read_sample(self._events.journal, last)
        taken = len(sample.positions)
        if wanted is not None and not 1 <= wanted <= taken:
            raise UserError(f"{sample.sample_id} has no position {wanted}: choose from 1 to {taken}.")
        return wanted or sample.result.get("odd_position") or sample.result.get("position") or taken

    def record(self, capture: Capture, sample_id: str | None = None, retake: int | None = None) -> Reply:
        """As a new sample, or as a position of the last: the next one, or the one to `retake`."""
        with self._order.moving() as place:
            sample = self._continued(place, sample_id, retake)
            if sample:
                sample_id, row, columns = sample.sample_id, None, sample.columns
            else:
                sample_id, row = self._order.choose(place, sample_id)
                columns = row.columns if row else {}
            fields: dict[str, Any] = {
                **self._events.heading("result"),
                "sample_id": sample_id,
                "subject": self._settings.subject,
                "operator": place.operator,
                **(self._whereabouts() if capture.detail.scans else {}),  # a file may have been made elsewhere
                **capture.fields,
                **columns,
            }
            detail = capture.detail.model_copy(update={"subject": self._settings.subject, "columns": columns})
            capture = replace(capture, detail=detail)
            positions = [(each, self._scans.position(each)) for each in sample.positions] if sample else []
            faults = self._faults(capture, [curve for _, curve in positions])
            if faults or capture.reflectance is None:
                place.in_hand = False
                if place.coming and not sample:
                    place.coming_as = place.coming_as or sample_id
                return self._reject(capture, fields, faults)
            if not sample:
                if place.coming and place.coming_as in (None, sample_id):
                    fields["id"] = place.coming
                self._order.begun(place, fields["id"], sample_id, row)
                place.last, place.coming, place.coming_as = fields["id"], None, None
            slot = (retake or len(positions) + 1) - 1
            positions[slot : slot + 1] = [(fields["id"], capture.reflectance)]
            place.open = len(positions) < self._settings.positions and (place.open or not retake)
            place.in_hand = True
            return self._accept(capture, fields, sample, dict(positions), slot)

    def _reject(self, capture: Capture, fields: dict[str, Any], faults: Sequence[Fault]) -> Reply:
        flags, reason = ";".join(fault.flag for fault in faults), faults[0].reason
        result = Result(accepted=False, flags=flags, reason=reason, **fields)
        self._append(result, capture, about=None)
        return Reply.of(result, since(f"{result.sample_id} was rejected", reason), ok=False)

    def _accept(
        self, capture: Capture, fields: dict[str, Any], sample: Sample | None, positions: dict[str, Curve], slot: int
    ) -> Reply:
        capture.detail.positions = list(positions) if len(positions) > 1 else []
        capture.detail.panel = self._panel.id if self._panel else None
        estimates = self._estimate(list(positions.values()), slot, capture.splices)
        result = Result(
            accepted=True,
            flags=";".join(estimates.flags),
            advice=_advice(estimates),
            panel_calibrated=bool(self._panel),
            replaces=sample.result["id"] if sample else None,
            **fields | estimates.fields,
        )
        self._append(result, capture, about=sample.id if sample else None)
        return Reply.of(result, _in_words(result, estimates), tone=_tone(estimates))

    def _continued(self, place: Place, sample_id: str | None, retake: int | None) -> Sample | None:
        if retake and place.last:
            return read_sample(self._events.journal, place.last)
        sample = self._order.unfinished(place)
        return sample if sample and sample_id in (None, sample.sample_id) else None

    def _faults(self, capture: Capture, earlier: Sequence[Curve]) -> Sequence[Fault]:
        if capture.faults or capture.reflectance is None:
            return capture.faults
        if earlier and not np.array_equal(earlier[0].wavelengths, capture.reflectance.wavelengths):
            return [_OTHER_GRID]
        fault = check_sample(capture.reflectance, self._settings.subject)
        return [fault] if fault else []

    def _estimate(self, curves: Sequence[Curve], slot: int, splices: Sequence[float]) -> Estimates:
        estimates = self._predictor.predict(curves, self._panel.reflectance if self._panel else None)
        estimates.flags += doubts(curves[slot], splices, self._settings.subject)
        if (wanted := self._settings.positions) > 1 or len(curves) > 1:
            estimates.fields |= {"position": slot + 1, "positions": len(curves), "complete": len(curves) >= wanted}
        if len(curves) > 1:
            spread, odd = agreement(curves)
            estimates.fields |= {"spread": round(spread, 5), "odd_position": odd}
            estimates.flags += ["odd_position"] if odd else []
        return estimates

    def _append(self, result: Result, capture: Capture, about: str | None) -> None:
        detail = capture.detail.model_dump_json(exclude_defaults=True)
        self._events.append(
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
