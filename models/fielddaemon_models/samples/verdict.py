"""How an existing model does on new reference values, and whether adapting it is likely to pay."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import bdtrc, fdtrc, stdtr

from fielddaemon_models.arrays import Floats, Indices, Mask
from fielddaemon_models.runtime import ModelInfo, Predictions
from fielddaemon_models.runtime.info import Scores
from fielddaemon_models.samples import Samples
from fielddaemon_models.samples.scores import scores

FEWEST_SAMPLES = 5
# A fault must be beyond chance. Five tests are made, so each is strict.
_CHANCE = 0.01
# And it must matter: a correction takes this share off the RMSE, or the RMSE is this many times the model's own.
_WORTHWHILE_GAIN, _MUCH_WORSE = 0.1, 1.25
# The shares of samples that a sound model may leave outside its 95% interval, and without a value.
_MISSED, _WITHHELD = 0.08, 0.05
_OTHER_UNITS = 4.0

Verdict = Literal["keep", "adapt", "check_units", "too_few"]


@dataclass(frozen=True)
class Validation:
    # The rows that got a value. The figures are of those.
    given: Mask
    scores: Scores | None
    # Of the line through measured against predicted. None if the predictions are all alike.
    slope: float | None
    coverage: float | None
    verdict: Verdict
    reasons: list[str]


def validate(info: ModelInfo, samples: Samples, predicted: Predictions) -> Validation:
    given = ~np.isnan(predicted.value)
    reasons = []
    if _too_often(~given, samples.repeats, _WITHHELD):
        reasons.append(f"It withholds its value for {(~given).mean():.0%} of the rows.")
    if not given.any():
        return Validation(given, None, None, None, "adapt" if reasons else "too_few", reasons)
    measured, value, repeats = samples.y[given], predicted.value[given], samples.repeats[given]
    figures = scores(measured, value, samples.units[given])
    missed = (measured < predicted.low[given]) | (measured > predicted.high[given])
    coverage = 1 - float(missed.mean()) if info.has_interval else None
    slope = _slope(measured, value)
    if len(np.unique(repeats)) < FEWEST_SAMPLES:
        return Validation(given, figures, slope, coverage, "adapt" if reasons else "too_few", reasons)
    if (measured > 0).all() and (value > 0).all() and info.kind != "index":
        ratio = float(np.median(measured / value))
        if not 1 / _OTHER_UNITS < ratio < _OTHER_UNITS:
            said = f"The reference values are about {ratio:.3g} times the model's{info.unit and f' ({info.unit})'}."
            return Validation(given, figures, slope, coverage, "check_units", [said])
    reasons += _systematic_errors(_means(measured, repeats), _means(value, repeats))
    if _too_often(missed, repeats, _MISSED):
        reasons.append(f"Its 95% interval holds only {coverage:.0%} of the reference values.")
    if info.validation and figures.rmse_range and figures.rmse_range[0] > _MUCH_WORSE * info.validation.rmse:
        reasons.append(f"Its RMSE is {figures.rmse:.3g} here, against {info.validation.rmse:.3g} in its validation.")
    return Validation(given, figures, slope, coverage, "adapt" if reasons else "keep", reasons)


def _means(values: Floats | Mask, repeats: Indices) -> Floats:
    """One for each sample, since its repeats are no further evidence."""
    codes = np.unique(repeats, return_inverse=True)[1]
    return np.asarray(np.bincount(codes, values) / np.bincount(codes))


def _too_often(rows: Mask, repeats: Indices, allowed: float) -> bool:
    """A one-sided binomial test."""
    shares = _means(rows, repeats)
    count = round(shares.sum())
    return bool(count and bdtrc(count - 1, len(shares), allowed) < _CHANCE)


def _slope(measured: Floats, value: Floats) -> float | None:
    return float(np.cov(measured, value)[0, 1] / value.var(ddof=1)) if np.ptp(value) else None


def _systematic_errors(measured: Floats, value: Floats) -> list[str]:
    """A t-test of the bias, and an F-test of what a slope explains beyond it."""
    errors, count, found = value - measured, len(value), []
    whole, unbiased = float(np.mean(errors**2)), float(errors.var()) + 1e-300
    left = (1 - _WORTHWHILE_GAIN) ** 2
    t = abs(errors.mean()) * np.sqrt((count - 1) / unbiased)
    if unbiased < left * whole and 2 * stdtr(count - 1, -t) < _CHANCE:
        found.append(f"It reads {abs(errors.mean()):.3g} too {'high' if errors.mean() > 0 else 'low'} on average.")
    if (slope := _slope(measured, value)) is not None:
        scatter = float((measured - slope * value).var()) + 1e-300
        if scatter < left * unbiased and fdtrc(1, count - 2, (count - 2) * (unbiased / scatter - 1)) < _CHANCE:
            found.append(f"The measured values change by {slope:.3g} for each 1 that it predicts.")
    return found
