"""Find reference values that cannot be right: a slipped decimal point, or a whole group in other units.

A quick ridge regression, fitted to the values that agree with each other, says what each spectrum suggests. A value
is wrong only if it is several times that, and far beyond the regression's usual error. A true extreme is neither,
since its spectrum is extreme too. The bar is high on purpose: leaving out mere large errors would flatter a model.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fielddaemon_models.arrays import Floats, Mask
from fielddaemon_models.numerics.ridge import HeldOut, linear_ridge
from fielddaemon_models.samples.samples import Samples, linked

_FEWEST_TRUSTED = 6
_FEWEST_IN_GROUP, _FEWEST_IN_UNNAMED_GROUP = 3, 5
_MOST_CANDIDATES = 20
_MOST_FITTED = 1000
_RIDGES = np.logspace(-3, 4, 8)
# Logarithms of ratios. Halfway to a slipped decimal point, a value is no longer trusted to judge others.
_DOUBTFUL, _SLIP, _NEAR_A_POWER = np.log(10) / 2, np.log(5), np.log(1.7)
# In standard deviations of the regression's errors.
_FAR, _VERY_FAR = 4.0, 10.0
# In standard deviations of the trusted values: how far towards its values a group's spectra point if those are true.
_LEANING = 1.5
# A spectrum with this many times the usual uncertainty is of another kind.
_STRANGE = 3.0


@dataclass(frozen=True)
class BadValues:
    """One wrong value with its repeats, or one group in other units."""

    rows: Mask
    # What the spectra suggest for those rows.
    expected: Floats
    # For a group: how many times too large its values are, and the column and label that name it, if any do.
    factor: float | None = None
    label: tuple[str, str] | None = None
    # The group's spectra are extreme too, as those of yellow leaves among green ones, so it should be kept.
    may_be_true: bool = False


def find_bad_values(samples: Samples, labels: Mapping[str, Sequence[str]]) -> list[BadValues]:
    """`labels` has the table's other columns that could name a group, such as a campaign. No row is found twice."""
    # Repeats count once, so that they cannot vouch for their value.
    codes = linked(list(zip(samples.repeats.tolist(), samples.y.tolist(), strict=True)))
    first = np.unique(codes, return_index=True)[1]
    if len(first) <= _FEWEST_TRUSTED or not np.ptp(samples.y):
        return []
    sign = -1.0 if np.median(samples.y) < 0 else 1.0
    screen = _Screen(samples.outline[first], sign * samples.y[first])
    named = {column: np.array([cells[row][:100] for row in first]) for column, cells in labels.items()}
    return [
        replace(each, rows=each.rows[codes], expected=sign * each.expected[codes][each.rows[codes]])
        for each in screen.findings(named)
    ]


@dataclass(frozen=True)
class _Estimate:
    """For every row, from trusted rows other than itself."""

    expected: Floats
    errors: Floats
    # The usual size of an error, and how many times larger it is for each row because its spectrum is unlike the rest.
    usual: float
    novelty: Floats
    # `expected` stays within the trusted values. This is how far the regression went from their mean, and how far
    # beyond their range, in their standard deviations. Both are positive towards the row's own value.
    leaning: Floats
    overshoot: Floats

    @property
    def deviations(self) -> Floats:
        return np.abs(self.errors) / (self.usual * self.novelty)


class _Screen:
    def __init__(self, x: Floats, y: Floats) -> None:
        self._x, self._y = x, y
        # Ratios mean nothing for a quantity that is often zero or negative.
        self._has_ratios = np.mean(y > 0) >= 0.9 and np.sum(y < 0) <= 1 + 0.01 * len(y)
        self._logs = np.log(np.maximum(y, 1e-6 * np.median(np.abs(y)) + 1e-300))

    def findings(self, labels: Mapping[str, NDArray[np.str_]]) -> Iterator[BadValues]:
        """Groups first, since they would hide single values. `expected` is given for all rows."""
        left = np.ones(len(self._y), bool)
        while self._has_ratios and (group := self._named_group(labels, left) or self._unnamed_group(left)):
            left = left & ~group.rows
            yield group
        wrong, expected = self._single_values(left)
        for row in np.flatnonzero(wrong):
            yield BadValues(np.arange(len(left)) == row, expected)

    def _named_group(self, labels: Mapping[str, NDArray[np.str_]], left: Mask) -> BadValues | None:
        centre = self._commonest(left)
        candidates = []
        for column, cells in labels.items():
            names, codes, counts = np.unique(cells[left], return_inverse=True, return_counts=True)
            offsets = np.bincount(codes, self._logs[left]) / counts - centre
            fitting = (counts >= _FEWEST_IN_GROUP) & (2 * counts <= left.sum()) & (np.abs(offsets) > _DOUBTFUL)
            candidates += [(counts[each], column, str(names[each])) for each in np.flatnonzero(fitting)]
        for _, column, name in sorted(candidates, reverse=True)[:_MOST_CANDIDATES]:
            rows = left & (labels[column] == name)
            estimate = self._agreed(left & ~rows)[0]
            if group := self._group(estimate, rows, left):
                return replace(group, label=(column, name))
        return None

    def _unnamed_group(self, left: Mask) -> BadValues | None:
        estimate, trusted = self._agreed(left)
        doubted = left & ~trusted & (self._y > 0)
        decades = np.round(estimate.errors / np.log(10))
        # All that are too large, all that are too small, and then each power of ten, in case there are several.
        kinds = [decades > 0, decades < 0, *(decades == each for each in np.unique(decades[doubted]) if each)]
        for rows in filter(np.any, (doubted & kind for kind in kinds)):
            # Where a long tail of true values thins out, a group in other units stands apart.
            between = left & (np.abs(estimate.errors / np.median(estimate.errors[rows]) - 0.5) < 0.15)
            stands_apart = rows.sum() >= _FEWEST_IN_UNNAMED_GROUP + 4 * between.sum()
            if stands_apart and (group := self._group(estimate, rows, left)):
                return group
        return None

    def _group(self, estimate: _Estimate, rows: Mask, left: Mask) -> BadValues | None:
        """The rows as a finding, if their values are all off by one factor."""
        errors = estimate.errors[rows]
        offset = float(np.median(errors))
        agree = np.mean(np.abs(errors - offset) < abs(offset) / 2) >= 0.85
        # Another campaign's spectra are often unlike the rest. That excuses an offset, but not a power of ten.
        power = round(offset / np.log(10))
        decimal = abs(offset - power * np.log(10)) < _NEAR_A_POWER
        deviation = abs(offset) / estimate.usual if decimal else np.median(estimate.deviations[rows])
        if not (abs(offset) > _SLIP and deviation > _FAR and agree and (self._y[rows] > 0).mean() > 0.5):
            return None
        # A change of units keeps the spread of the logarithms. Strange spectra with low values are bleached leaves.
        wider = self._logs[rows].std() > 1.5 * self._logs[left & ~rows].std()
        strange = np.median(estimate.novelty[rows]) > _STRANGE
        may_be_true = bool(np.median(estimate.leaning[rows]) > _LEANING or (strange and (wider or offset < 0)))
        factor = 10.0**power if decimal else float(np.exp(offset))
        return BadValues(rows, np.exp(estimate.expected), factor, may_be_true=may_be_true)

    def _single_values(self, left: Mask) -> tuple[Mask, Floats]:
        y = self._y
        low, high = np.quantile(y[left], [0.1, 0.9], method="nearest")
        trusted = left & (y >= low - 2 * (high - low)) & (y <= high + 2 * (high - low))
        if self._has_ratios:
            ratios, agreed = self._agreed(left)
            trusted &= agreed
        if trusted.sum() < _FEWEST_TRUSTED or not np.ptp(y[trusted]):
            return np.zeros_like(left), y
        plain = self._estimate(y, trusted)
        # Beyond all other values by more than their range, with no long tail that leads there.
        wrong = (plain.deviations > _VERY_FAR) & _detached(y, left, trusted)
        if self._has_ratios:
            wrong &= ratios.deviations > _VERY_FAR
            # A value that is too small cannot be far off in plain numbers, so it is enough that no other is near.
            far = (plain.deviations > _FAR) | ((plain.deviations > _FAR / 2) & (2 * y < np.sort(y[left])[1]))
            # A strange spectrum with a value near zero is a bleached or dead leaf.
            far &= (ratios.errors > 0) | (ratios.novelty < _STRANGE)
            wrong |= (np.abs(ratios.errors) > _SLIP) & (ratios.deviations > _FAR) & far
        return left & wrong & (plain.overshoot < 1), plain.expected

    def _commonest(self, rows: Mask) -> float:
        """The middle of the fullest stretch of logarithms. The median may lie between two units."""
        logs = np.sort(self._logs[rows])
        ends = np.searchsorted(logs, logs + 1.5 * _DOUBTFUL, "right")
        start = np.argmax(ends - np.arange(len(logs)))
        return float(np.median(logs[start : ends[start]]))

    def _agreed(self, rows: Mask) -> tuple[_Estimate, Mask]:
        """The logarithms as estimated from those of `rows` that agree, starting from the commonest values."""
        distances = np.abs(self._logs - self._commonest(rows))
        trusted = rows & (distances <= max(_DOUBTFUL, np.sort(distances[rows])[:_FEWEST_TRUSTED][-1]))
        for _ in range(10):
            estimate = self._estimate(self._logs, trusted)
            agreeing = rows & (np.abs(estimate.errors) < _DOUBTFUL)
            if agreeing.sum() < _FEWEST_TRUSTED or np.array_equal(agreeing, trusted):
                break
            trusted = agreeing
        return estimate, trusted

    def _estimate(self, values: Floats, trusted: Mask) -> _Estimate:
        fitted = np.flatnonzero(trusted)
        fitted = fitted[:: 1 + len(fitted) // _MOST_FITTED]
        x, mean = self._x - self._x[fitted].mean(axis=0), values[fitted].mean()
        fit = linear_ridge(x[fitted], values[fitted] - mean, _RIDGES, HeldOut(fitted))
        expected = mean + x @ fit.weights
        expected[fitted] = values[fitted] - fit.errors
        within = expected.clip(values[fitted].min(), values[fitted].max())
        towards = np.sign(values - within) / (values[fitted].std() + 1e-12)
        inverse = np.linalg.inv(x[fitted].T @ x[fitted] + fit.ridge * np.eye(x.shape[1]))
        variance = 1 + ((x @ inverse) * x).sum(axis=1)
        variance[fitted] = 1 / np.maximum(2 - variance[fitted], 1e-9)
        # Few errors may be small by luck.
        usual = max(fit.rmse * (1 + 6 / len(fitted)), 1e-3 * float(values[fitted].std()), 1e-12)
        novelty = np.sqrt(variance / np.median(variance[fitted]))
        leaning, overshoot = towards * (expected - mean), towards * (expected - within)
        return _Estimate(within, values - within, usual, novelty, leaning, overshoot)


def _detached(y: Floats, rows: Mask, trusted: Mask) -> Mask:
    """The values that a gap wider than the trusted values' whole range parts from them."""
    ordered = np.sort(y[rows])
    stretch = np.searchsorted(ordered[1:][np.diff(ordered) > np.ptp(y[trusted])], y, "right")
    return np.asarray(stretch != stretch[trusted][0])
