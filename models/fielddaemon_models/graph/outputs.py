"""The four tensors that every model gives for each of its named values."""

import numpy as np

from fielddaemon_models.graph.tensor import Values


def gated(value: Values, low: Values, high: Values, *, distance: Values, excess: Values, least: float) -> list[Values]:
    """Value, low, high and distance. The first three are NaN where `excess` is above 1, or is NaN itself.

    `Draft.include` relies on the value being its estimate plus the gate, in that order, as in every file ever written.
    """
    gate = np.where(excess <= 1, 0.0, np.nan)
    return [value + gate, np.maximum(low, least) + gate, high + gate, distance]
