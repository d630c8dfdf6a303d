"""Training data."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csgraph

from fielddaemon_models.arrays import Floats, Indices, Mask
from fielddaemon_models.runtime.info import Factor


@dataclass(frozen=True)
class Samples:
    """One row a measurement, with no missing value. The columns of `x` are either `wavelengths` or `factors`."""

    x: Floats
    y: Floats
    ids: list[str]
    wavelengths: Floats | None = None
    factors: list[Factor] = field(default_factory=list)
    # Each row's plot, species or campaign, if whole ones are to be held out.
    groups: list[str] | None = None

    def __getitem__(self, rows: Mask) -> Self:
        def pick(labels: list[str]) -> list[str]:
            return [label for label, kept in zip(labels, rows, strict=True) if kept]

        groups = pick(self.groups) if self.groups else None
        return replace(self, x=self.x[rows], y=self.y[rows], ids=pick(self.ids), groups=groups)

    @cached_property
    def repeats(self) -> Indices:
        """A number for each row, shared by rows with the same ID and by copies of one spectrum."""
        ids = [name.casefold() or row for row, name in enumerate(self.ids)]
        return _linked(ids) if self.factors else _linked(ids, [hashlib.sha1(row.tobytes()).digest() for row in self.x])

    @cached_property
    def units(self) -> Indices:
        """A number for each row, shared by all rows that must stay on one side of a split."""
        return _linked(self.repeats.tolist(), self.groups) if self.groups else self.repeats

    def sha256(self) -> str:
        """A hash of the numbers, whatever file they came from."""
        digest = hashlib.sha256()
        for part in (self.wavelengths, self.x, self.y):
            if part is not None:
                digest.update(np.ascontiguousarray(part, "<f8").data)
        return digest.hexdigest()


def _linked(*labellings: Sequence[Hashable]) -> Indices:
    """Number the sets of rows that are joined, directly or not, by an equal label in any labelling."""
    count = len(labellings[0])
    firsts = []
    for labels in labellings:
        seen: dict[Hashable, int] = {}
        firsts += [seen.setdefault(label, row) for row, label in enumerate(labels)]
    links = coo_array((np.ones(len(firsts)), (np.tile(np.arange(count), len(labellings)), firsts)), (count, count))
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.intp)
