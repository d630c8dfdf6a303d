"""Models applied side by side, with their answers as the fields of a result."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from fielddaemon.station.messages import ModelStatus
from fielddaemon.station.procedure.readings import Curve, Floats
from fielddaemon_models.errors import ModelError

if TYPE_CHECKING:
    from fielddaemon_models.runtime import Model, Predictions

log = logging.getLogger(__name__)


@dataclass
class Estimates:
    fields: dict[str, Any] = field(default_factory=dict)  # for the result message
    flags: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # one phrase a model, for the operator
    withheld: bool = False  # by any model
    outside_domain: set[int] = field(default_factory=set)  # the positions that are so for any model, from 1

    def add(self, model: "Model", predicted: "Predictions") -> None:
        """The first row is the answer. Any others are the positions behind it."""
        own_flags = predicted.flags[1:] or predicted.flags
        self.outside_domain |= {number for number, flags in enumerate(own_flags, 1) if "outside_domain" in flags}
        if (withheld := np.isnan(predicted.value)).any():
            # A mean can look sound although one of its positions is not.
            self.withhold(model, *predicted.flags[int(withheld.argmax())])
            return
        name, flags = model.info.name, predicted.flags[0]
        numbers = [float(column[0]) for column in (predicted.value, predicted.low, predicted.high)]
        self.fields.update(zip(model.columns, numbers, strict=True))
        if len(parts := predicted.value[1:]) > 1:
            self.fields[f"spread_{name}"] = float(parts.std(ddof=1))
        value, low, high = (f"{number:.4g}" for number in numbers)
        self._describe(model, f"{name} {value} {model.info.unit}".strip() + f" ({low} to {high})", flags)

    def withhold(self, model: "Model", *flags: str) -> None:
        self.withheld = True
        self._describe(model, f"{model.info.name} withheld", flags)

    def _describe(self, model: "Model", words: str, flags: Sequence[str]) -> None:
        self.fields |= {f"flags_{model.info.name}": ";".join(flags), f"model_{model.info.name}": model.sha256}
        self.flags += [flag for flag in flags if flag not in self.flags]
        self.words.append(", ".join([words, *flags]))


class ModelRunner:
    def __init__(self, models: Callable[[], Sequence["Model"]], has_panel: bool) -> None:
        self._models = models
        self._has_panel = has_panel
        self._problems: dict[str, str | None] = {}

    def status(self) -> list[ModelStatus]:
        return [
            ModelStatus(
                name=model.info.name,
                unit=model.info.unit,
                sha256=model.sha256,
                problem=self._problems.get(model.sha256),
            )
            for model in self._models()
        ]

    def foresee(self, wavelengths: Floats | None) -> None:
        """Put in the status, before any sample is measured, which models cannot be used here."""
        for model in self._for_spectra():
            try:
                if model.info.panel_calibrated and not self._has_panel:
                    raise ModelError(
                        f"The model {model.info.name} was trained with a panel calibration: "
                        "set panel_file under [measuring]."
                    )
                if wavelengths is not None:
                    model.check_covers(wavelengths)
            except ModelError as error:
                self._note(model, str(error))

    def predict(self, positions: Sequence[Curve], panel: Curve | None) -> Estimates:
        """From the mean of the positions. Each model gets the kind of reflectance that it was trained on."""
        return self.predict_many([positions], panel)[0]

    def predict_many(self, samples: Sequence[Sequence[Curve]], panel: Curve | None) -> list[Estimates]:
        """The same for samples on one grid. A model takes them together, which is several times as quick."""
        answers = [Estimates() for _ in samples]
        groups = [[Curve.mean(positions), *positions] if len(positions) > 1 else positions for positions in samples]
        plain = [curve for group in groups for curve in group]
        rows = list(starmap(slice, pairwise(accumulate(map(len, groups), initial=0))))
        for model in self._for_spectra():
            predicted, flag = None, "needs_panel_file"
            if panel or not model.info.panel_calibrated:
                curves = [each.times(panel) for each in plain] if panel and model.info.panel_calibrated else plain
                try:
                    predicted = model.predict(np.array([each.values for each in curves]), curves[0].wavelengths)
                    self._note(model, None)
                except Exception as error:  # no fault in a model may cost the measurement
                    self._note(model, str(error))
                    flag = "not_covered" if isinstance(error, ModelError) else "model_failed"
            for estimates, own in zip(answers, rows, strict=True):
                if predicted:
                    estimates.add(model, predicted[own])
                else:
                    estimates.withhold(model, flag)
        return answers

    def _for_spectra(self) -> list["Model"]:
        return [model for model in self._models() if not model.info.factors]

    def _note(self, model: "Model", problem: str | None) -> None:
        if problem and problem != self._problems.get(model.sha256):
            log.warning(problem)
        self._problems[model.sha256] = problem
