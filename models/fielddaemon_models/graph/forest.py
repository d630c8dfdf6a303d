"""Decision trees as array arithmetic, taking the same branch as their library at every value.

The libraries round inputs to float32 before comparing. Here each threshold is moved instead, to the last float64 that
would round to its left side, so the graph stays in float64 and needs no tree operator.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.graph.tensor import Values


class Tree(NamedTuple):
    """One entry a node, root first. A row goes left if float32(row[column]) <= threshold. A leaf's children are -1."""

    left: Indices
    right: Indices
    column: Indices
    threshold: Floats
    value: Floats


class Forest:
    """All the trees' nodes of one depth are worked out together, from the deepest up to the roots."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        left, right, column, threshold, value = map(np.concatenate, zip(*trees, strict=True))
        sizes = [len(tree.left) for tree in trees]
        nodes = np.cumsum(sizes) - sizes
        leaf = left < 0
        # A leaf above the deepest level is its own two children, and tests a column that is read anyway.
        children = np.where(leaf, np.arange(len(leaf)), np.array([left, right]) + nodes.repeat(sizes))
        column, cut = np.where(leaf, column[~leaf].max(initial=0), column), _last_to_the_left(threshold * ~leaf)
        self._levels: list[tuple[Indices, Floats, Indices]] = []
        while not self._levels or not leaf[nodes].all():
            below, places = np.unique(children[:, nodes], return_inverse=True)
            self._levels.insert(0, (column[nodes], cut[nodes], places.reshape(2, -1)))
            nodes = below
        self._leaves = value[nodes].astype(np.float64)

    def __call__(self, x: Values) -> Values:
        """The value of the leaf that each row reaches, a column a tree."""
        values: Values = self._leaves[None]
        for columns, cuts, (left, right) in self._levels:
            values = np.where(x[:, columns] <= cuts, values[:, left], values[:, right])
        return values


def float32_below(values: Any) -> Any:
    return np.nextafter(np.asarray(values, np.float32), np.float32(-np.inf))


def _last_to_the_left(thresholds: Floats) -> Floats:
    nearest = thresholds.astype(np.float32)
    below = np.where(nearest > thresholds, float32_below(nearest), nearest)
    halfway = (below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2
    # Halfway itself rounds to whichever neighbour is even.
    last: Floats = np.where(halfway.astype(np.float32) > below, np.nextafter(halfway, -np.inf), halfway)
    return last
