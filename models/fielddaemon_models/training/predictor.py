"""A fitted recipe with its domain check: all that a model file's graph computes."""

from collections.abc import Sequence

import numpy as np

from fielddaemon_models.base import Estimator
from fielddaemon_models.chain import Chain
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.preprocessing import EncodeFactors
from fielddaemon_models.training.domain import FactorDomain, SpectralDomain
from fielddaemon_models.training.interval import Interval
from fielddaemon_models.training.samples import Samples

# A value this many times the training range beyond that range is a model gone astray, whatever the input looks like.
_FURTHEST = 3


class Predictor:
    def __init__(self, steps: Sequence[Estimator], samples: Samples, seed: int) -> None:
        levels = tuple(len(factor.levels) for factor in samples.factors)
        steps = [EncodeFactors(levels=levels), *steps] if levels else steps
        self.chain = Chain(steps=steps, wavelengths=samples.wavelengths, random_state=seed)
        self.chain.fit(samples.x, samples.y, samples.units)
        self.domain = FactorDomain(levels=levels) if levels else SpectralDomain(wavelengths=self.chain.cleaned_grid())
        self.domain.fit(self.chain.cleaned(samples.x))
        # A concentration cannot be negative, but a quantity that has been may be again.
        self._least = 0.0 if samples.y.min() >= 0 else -np.inf
        self._middle, self._reach = (samples.y.min() + samples.y.max()) / 2, (0.5 + _FURTHEST) * np.ptp(samples.y)

    def assess(self, x: Values) -> tuple[Values, Values, Values]:
        """The value, the novelty and the excess (see `domain`), each as a column."""
        cleaned = self.chain.cleaned(x)
        distances = self.domain.forward(cleaned)
        return np.maximum(self.chain.from_cleaned(cleaned), self._least), distances[:, :1], distances[:, 1:]

    def outputs(self, x: Values, interval: Interval) -> list[Values]:
        """Value, low, high and distance. The first three are NaN outside the domain, or if an input is missing."""
        value, novelty, excess = self.assess(x)
        excess = np.maximum(excess, np.abs(value - self._middle) / self._reach)
        # Novelty is NaN for a missing input, whatever a runtime's Max makes of NaN.
        gate = np.where(excess + 0 * novelty <= 1, 0.0, np.nan)
        half = interval.half_width(value, novelty)
        shown = [value, np.maximum(value - half, self._least), value + half]
        return [*(each + gate for each in shown), interval.distance(novelty)]
