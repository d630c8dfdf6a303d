"""How alike two inputs are, as a kernel: the mean over several views of a linear and an RBF part."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fielddaemon_models.arrays import Floats, in_16_bits, in_32_bits
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.views import Views, rounding_variance

_FORMS = ("absorbance", "slope of SNV", "curvature of SNV", "broad curvature of absorbance")
_COMPONENTS = 24
# Columns are divided by this power of their variance, so that quiet ones count for nearly as much as loud ones.
_EQUALISING = 0.8
# What a model has learned to look at counts for this much, where its file shows that.
_FEATURES_SHARE = 0.6


class Block(NamedTuple):
    """Some inputs in one view, and that view's share of the kernel."""

    values: Values
    share: float


def spectral_blocks(
    spectra: Values, views: Views, features: Values | None, widths: Sequence[int], every_region: bool
) -> list[Block]:
    """`features` are the model's own, in blocks of those `widths`.

    Beside them, views of the whole range are enough for a correction, and keep its file small.
    """
    look, chosen = views.of(spectra), [view for view in views.all if view.form in _FORMS]
    if features is not None and not every_region:
        chosen = [view for view in chosen if view[1:] == chosen[0][1:]]
    share = 1.0 if features is None else 1 - _FEATURES_SHARE
    blocks = [Block(look(view), share / len(chosen)) for view in chosen]
    if features is not None:
        ends = np.cumsum(widths).tolist()
        blocks += [
            Block(features[:, end - width : end], _FEATURES_SHARE / len(ends))
            for end, width in zip(ends, widths, strict=True)
        ]
    return blocks


class Point(NamedTuple):
    """Some inputs in one view: their principal scores, and their whole squared length."""

    scores: Values
    square: Values


class Similarity:
    """Scaled to the inputs that it is made from. A greater `gamma` makes it more local."""

    def __init__(self, blocks: Sequence[Block], gamma: float) -> None:
        self._gamma, self._shares, self._scalings = gamma, [block.share for block in blocks], []
        for values, _ in blocks:
            mean, variance = in_32_bits(values.mean(axis=0)), values.var(axis=0)
            floor = rounding_variance(values)
            weights = (variance + 0.01 * variance.mean() + floor) ** -_EQUALISING
            scale = in_32_bits(np.sqrt(weights / ((variance + floor) @ weights)))
            axes = np.linalg.svd((values - mean) * scale, full_matrices=False)[2][:_COMPONENTS]
            self._scalings.append((mean, scale, in_16_bits(axes.T)))

    def points(self, blocks: Sequence[Block]) -> list[Point]:
        points = []
        for (values, _), (mean, scale, axes) in zip(blocks, self._scalings, strict=True):
            scaled = (values - mean) * scale
            points.append(Point(scaled @ axes, (scaled * scaled) @ np.ones((len(mean), 1))))
        return points

    def between(self, points: Sequence[Point], centres: Sequence[Point]) -> Values:
        """A row for each of `points`, and a column for each of `centres`, which are arrays."""
        total: Values = 0
        for point, centre, share in zip(points, centres, self._shares, strict=True):
            products = point.scores @ centre.scores.T
            closeness = np.exp((2 * products - point.square - centre.square[:, 0]) * self._gamma)
            total = total + (products + closeness / (2 * self._gamma)) * (share / 2)
        return total

    def own(self, points: Sequence[Point]) -> Values:
        """Each input's similarity with itself, as a column."""
        return sum(
            (point.square + 1 / (2 * self._gamma)) * (share / 2)
            for point, share in zip(points, self._shares, strict=True)
        )

    def among(self, points: Sequence[Point]) -> Floats:
        """`between` lacks what the principal scores leave out, which an input shares with itself alone."""
        kernel: Floats = self.between(points, points)
        np.fill_diagonal(kernel, np.maximum(self.own(points)[:, 0], kernel.diagonal()))
        return kernel


def rows_of(points: Sequence[Point], rows: Values) -> list[Point]:
    return [Point(point.scores[rows], point.square[rows]) for point in points]
