"""Samples in groups, and the count, mean and standard deviation of each."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fielddaemon.tables import SpectraTable
from fielddaemon.tables.numerals import to_number
from fielddaemon.tables.table import Floats


class GroupStatistics(NamedTuple):
    """An entry for each group. The mean of nothing is NaN, and so is the SD of one value."""

    n: NDArray[np.intp]
    mean: Floats
    sd: Floats


class Groups:
    """Labels must match exactly, since AA and Aa are different genotypes."""

    def __init__(self, table: SpectraTable, columns: Sequence[str]) -> None:
        self.columns = list(columns)
        cells = [table.columns[name] for name in columns]
        keys = [tuple(each[row] for each in cells) for row in range(len(table.ids))]
        self.labels = sorted(set(keys), key=lambda key: list(map(natural_order, key)))
        self.names = [", ".join(label or "(blank)" for label in key) or "all" for key in self.labels]
        numbers = {key: number for number, key in enumerate(self.labels)}
        self.codes = np.array([numbers[key] for key in keys], np.intp)
        self.sizes = np.bincount(self.codes)

    def rows(self) -> list[NDArray[np.intp]]:
        """Those of each group, in the order measured."""
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes))[:-1]

    def statistics(self, values: Floats) -> GroupStatistics:
        known, count = ~np.isnan(values), len(self.labels)
        codes, values = self.codes[known], values[known]
        n = np.bincount(codes, minlength=count)
        mean = np.bincount(codes, values, count) / np.where(n > 0, n, np.nan)
        squares = np.bincount(codes, (values - mean[codes]) ** 2, count)
        return GroupStatistics(n, mean, np.sqrt(squares / np.where(n > 1, n - 1, np.nan)))


def natural_order(label: str) -> tuple[bool, float, str, str]:
    """Numbers by size, and then plot2 before plot10."""
    number = to_number(label)
    return number is None, number or 0, re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold()), label
