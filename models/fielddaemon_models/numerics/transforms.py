"""Transforms of a model's input that need no fitting, for the estimators and for code that has no scikit-learn."""

import math
from collections.abc import Sequence

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.graph.filter import Filter
from fielddaemon_models.graph.tensor import Values, row_mean
from fielddaemon_models.grid import runs


def binning_filter(grid: Floats, width: float) -> Filter:
    """Means over bins of about `width` nm, none of which spans a gap."""
    sizes: list[int] = []
    for run in runs(grid):
        count = run.stop - run.start
        step = np.diff(grid[run]).mean() if count > 1 else width
        size = min(count, max(1, round(width / step)))
        # What is left over joins the last bin, since a bin of one or two bands would be noisy.
        sizes += [size] * (count // size - 1) + [size + count % size]
    bins: Indices = np.repeat(np.arange(len(sizes)), sizes)
    return Filter(np.arange(len(bins)), bins, 1 / np.array(sizes)[bins], len(bins))


def polynomial_filter(grid: Floats, window: int, degree: int, derivative: int) -> Filter:
    """Fits against the true wavelengths, so uneven grids come out right. Windows stop at the ends and at gaps."""
    inputs = np.zeros((len(grid), window), np.intp)
    weights = np.zeros((len(grid), window))
    for run in runs(grid):
        size = min(window, run.stop - run.start)
        terms = min(degree + 1, size)
        if derivative >= terms:
            continue
        bands = np.arange(run.start, run.stop)
        near = np.clip(bands - window // 2, run.start, run.stop - size)[:, None] + np.arange(size)
        offsets = grid[near] - grid[bands, None]
        # On an even grid nearly all windows are alike, and need solving once.
        new = np.r_[True, (offsets[1:] != offsets[:-1]).any(axis=1)]
        scale = np.abs(offsets[new]).max(axis=1, keepdims=True, initial=1e-9)
        fits = np.linalg.pinv((offsets[new] / scale)[..., None] ** np.arange(terms))
        solved = fits[:, derivative] * math.factorial(derivative) / scale**derivative
        inputs[run, :size], weights[run, :size] = near, solved[np.cumsum(new) - 1]
    return Filter(inputs, np.arange(len(grid))[:, None], weights, len(grid))


def centred_and_spread(x: Values) -> tuple[Values, Values]:
    """Each spectrum less its mean, and its standard deviation, which is never quite zero."""
    centred = x - row_mean(x)
    return centred, np.sqrt(np.maximum(row_mean(centred * centred), 1e-30))


def one_hot(x: Values, levels: Sequence[int]) -> Values:
    """A column with 0 levels passes through. Any other holds a level's position, and becomes one column a level."""
    return np.hstack(
        [
            np.maximum(1 - np.abs(x[:, [column]] - np.arange(count)), 0) if count else x[:, [column]]
            for column, count in enumerate(levels)
        ]
    )
