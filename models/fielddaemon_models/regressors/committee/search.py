"""Fit the committee's members, and give each its share.

1. Every view gets a linear and an RBF KELM, scored by exact held-out errors.
2. The best views get a second pair, which stresses the bands that the first found relevant, and trusts odd reference
   values less.
3. Members are averaged by their errors. Soft weights beat choosing a winner, whose lead is mostly luck.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, in_32_bits
from fielddaemon_models.numerics.ridge import HeldOut, KernelRidge
from fielddaemon_models.regressors.committee.views import View

RBF_GAMMA = 0.12
_RIDGES = np.logspace(-6, 1, 29)
# Bands are divided by this power of their spread: quiet bands count for more, but noise is not made equal to signal.
_EQUALISING = 0.75
# A member's share falls with this power of its held-out RMSE.
_SHARPNESS = 8
_SECOND_ROUND_SHARE = 0.6
# Reference errors are taken to follow a Student distribution with tails this heavy.
_DEGREES_OF_FREEDOM = 4


@dataclass
class Member:
    view: View
    rbf: bool
    # The kernels work on sum(metric * a * b), for spectra a and b in this view, less its mean.
    metric: Floats
    ridge: float
    weights: Floats
    errors: Floats
    second_round: bool = False
    share: float = 0.0

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2)))


def kernel(a: Floats, b: Floats, rbf: bool) -> Floats:
    result: Floats = a @ b.T
    if rbf:
        result -= 0.5 * np.einsum("ij,ij->i", a, a)[:, None]
        result -= 0.5 * np.einsum("ij,ij->i", b, b)
        np.exp(2 * RBF_GAMMA * result, out=result)
    # The constant is the intercept.
    result += 1
    return result


def average_errors(members: list[Member]) -> Floats:
    errors: Floats = np.sum([each.share * each.errors for each in members], axis=0)
    return errors


def search(
    look: Callable[[View], Floats], rounding: dict[View, float], keep: int, y: Floats, groups: Indices
) -> list[Member]:
    """Every member tried, for centred views and a centred target. Those that are not used have a share of 0.

    `rounding` has the views to try, each with the variance that means nothing in it.
    """
    views, held_out = list(rounding), HeldOut(groups)

    def pair(view: View, spectra: Floats, metric: Floats, trust: Floats) -> Iterator[tuple[Member, KernelRidge]]:
        metric = in_32_bits(metric / (np.mean(spectra**2 @ metric) + rounding[view] * metric.sum() + 1e-300))
        scaled, target = spectra * np.sqrt(metric), y * trust
        for rbf in (False, True):
            solver = KernelRidge(kernel(scaled, scaled, rbf) * trust * trust[:, None])
            # The likelihood takes rows as independent, so it would let a sample's repeats be memorised.
            ridges = _RIDGES[::3] if held_out.has_groups else solver.likeliest(target, _RIDGES)
            fit = solver.best(target, ridges, held_out)
            yield Member(view, rbf, metric, fit.ridge, fit.weights * trust, fit.errors / trust), solver

    first, stressed = [], {}
    for view in views:
        spectra = look(view)
        equalising = (spectra.var(axis=0) + rounding[view]) ** -_EQUALISING
        (linear, solver), (rbf, _) = pair(view, spectra, equalising, np.ones(len(y)))
        first += [linear, rbf]
        stressed[view] = linear.metric * _relevance(spectra, linear, solver)
    _share_out(first, 1)
    best = sorted(views, key=lambda view: -sum(each.share for each in first if each.view == view))[:keep]
    trust = _trust(average_errors(first))
    second = [member for view in best for member, _ in pair(view, look(view), stressed[view], trust)]
    for member in first:
        member.share = 0.0
    for member in second:
        member.second_round = True
    _share_out([each for each in first if each.view in best], 1 - _SECOND_ROUND_SHARE)
    _share_out(second, _SECOND_ROUND_SHARE)
    return first + second


def _relevance(spectra: Floats, linear: Member, solver: KernelRidge) -> Floats:
    """Half a step of MacKay's update of each band's prior variance: its weight, over how far the data fix it."""
    determined = 1 / (solver.values + linear.ridge) @ (solver.basis.T @ spectra) ** 2
    relevance: Floats = np.abs(linear.weights @ spectra) / np.sqrt(np.maximum(determined, 1e-300))
    return relevance


def _trust(errors: Floats) -> Floats:
    """The square root of each row's weight under a Student distribution of errors."""
    squares = errors**2
    # 0.455 is the median of a squared normal variable.
    variance = (np.median(squares) / 0.455 + squares.mean()) / 2 + 1e-300
    trust = (_DEGREES_OF_FREEDOM + squares / variance) ** -0.5
    normalised: Floats = trust / np.exp(np.log(trust).mean())
    return normalised


def _share_out(members: list[Member], total: float) -> None:
    errors = np.array([each.rmse for each in members]) + 1e-300
    shares = (errors.min() / errors) ** _SHARPNESS
    for member, share in zip(members, total * shares / shares.sum(), strict=True):
        member.share = float(share)
