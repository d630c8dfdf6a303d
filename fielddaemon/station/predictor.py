"""The station's models, applied side by side to one spectrum."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fielddaemon.errors import UserError
from fielddaemon.station.messages import ModelStatus
from fielddaemon_models.errors import ModelError

if TYPE_CHECKING:
    from fielddaemon_models.runtime import Model

Floats = NDArray[np.float64]

log = logging.getLogger(__name__)


@dataclass
class Estimates:
    fields: dict[str, float | str] = field(default_factory=dict)  # for the result message
    flags: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # one phrase a model, for the operator


class Predictor:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._models: list[Model] = []
        self._problems: dict[str, str | None] = {}
        for path in paths:
            self._models.append(self._load(path))

    def status(self) -> list[ModelStatus]:
        return [
            ModelStatus(
                name=model.info.name,
                unit=model.info.unit,
                sha256=model.sha256,
                problem=self._problems.get(model.sha256),
            )
            for model in self._models
        ]

    def check_covers(self, wavelengths: Floats) -> None:
        """Put in the status, before any leaf is measured, which models cannot use this instrument."""
        for model in self._models:
            try:
                model.check_covers(wavelengths)
            except ModelError as error:
                self._note(model, str(error))

    def predict(self, reflectance: Floats, wavelengths: Floats) -> Estimates:
        estimates = Estimates()
        for model in self._models:
            name = model.info.name
            numbers, flags = self._apply(model, reflectance, wavelengths)
            if numbers:
                estimates.fields.update(zip(model.columns, numbers, strict=True))
                value, low, high = (f"{number:.4g}" for number in numbers)
                words = f"{name} {value} {model.info.unit}".strip() + f" ({low} to {high})"
            else:
                words = f"{name} withheld"
            estimates.fields |= {f"flags_{name}": ";".join(flags), f"model_{name}": model.sha256}
            estimates.flags += [flag for flag in flags if flag not in estimates.flags]
            estimates.words.append(", ".join([words, *flags]))
        return estimates

    def _apply(self, model: "Model", reflectance: Floats, wavelengths: Floats) -> tuple[list[float], tuple[str, ...]]:
        try:
            predicted = model.predict(reflectance[None], wavelengths)
        except Exception as error:  # no fault in a model may cost the measurement
            self._note(model, str(error))
            return [], ("not_covered" if isinstance(error, ModelError) else "model_failed",)
        self._note(model, None)
        numbers = [float(column[0]) for column in (predicted.value, predicted.low, predicted.high)]
        return numbers if all(map(math.isfinite, numbers)) else [], predicted.flags[0]

    def _note(self, model: "Model", problem: str | None) -> None:
        if problem and problem != self._problems.get(model.sha256):
            log.warning(problem)
        self._problems[model.sha256] = problem

    def _load(self, path: Path) -> "Model":
        from fielddaemon_models.runtime import (
            Model,
        )  # a station that only collects saves onnxruntime's memory

        model = Model.load(path)
        for other in self._models:
            if set(model.columns) & set(other.columns):
                raise UserError(
                    f"{path} is named {model.info.name}, which clashes with the model {other.info.name}: "
                    "list each file once, or train one again with another --name."
                )
        return model
