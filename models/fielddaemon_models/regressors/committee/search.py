"""Fit the committee's members, and give each its share.

1. Every view gets a linear and an RBF KELM, scored by exact held-out errors.
2. The best views get two more RBF KELMs, which stress the bands that the first round found relevant, and trust odd
   reference values less. One learns the target and one its square root, since errors often grow with the value.
3. Members are averaged by their errors. Soft weights beat choosing a winner, whose lead is mostly luck.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, in_32_bits
from fielddaemon_models.numerics.ridge import HeldOut, KernelRidge
from fielddaemon_models.views import View

RBF_GAMMA = 0.1
_RIDGES = np.logspace(-6, 1, 29)
# Bands are divided by this power of their spread: quiet bands count for more, but noise is not made equal to signal.
_EQUALISING = 0.75
# A member's share falls with a power of its held-out error: this times the root of the number of samples, since more
# samples tell good members from lucky ones.
_SHARPNESS = 1.6
# Members with less of the total are not worth their time in the field.
_LEAST_SHARE = 0.001
_SECOND_ROUND_SHARE = 0.6
# With up to this share of the rows in groups, they may all be taken as independent.
_FEW_REPEATS = 0.1
# Reference errors are taken to follow a Student distribution with tails this heavy.
_DEGREES_OF_FREEDOM = 4


@dataclass
class Member:
    view: View
    rbf: bool
    # The kernels work on sum(metric * a * b), for spectra a and b in this view, less its mean.
    metric: Floats
    ridge: float
    # For the target or, if `rooted`, its square root, less the mean of that.
    weights: Floats
    # Held out, and in the target's own units.
    errors: Floats
    second_round: bool = False
    rooted: bool = False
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
    """Every member tried, for centred views. Those that are not used have a share of 0.

    `rounding` has the views to try, each with the variance that means nothing in it.
    """
    views, held_out = list(rounding), HeldOut(groups)
    sharpness = _SHARPNESS * np.sqrt(len(np.unique(groups)))

    def fitted(
        view: View, spectra: Floats, metric: Floats, rbf: bool, trust: Floats, roots: Sequence[bool] = (False,)
    ) -> tuple[list[Member], KernelRidge]:
        metric = in_32_bits(metric / (np.mean(spectra**2 @ metric) + rounding[view] * metric.sum() + 1e-300))
        scaled = spectra * np.sqrt(metric)
        solver, members = KernelRidge(kernel(scaled, scaled, rbf) * trust * trust[:, None]), []
        for rooted in roots:
            wanted = np.sqrt(y) if rooted else y
            target = (wanted - wanted.mean()) * trust
            # The likelihood takes rows as independent, so it would let a sample's repeats be memorised.
            ridges = _RIDGES[::3] if held_out.grouped_share > _FEW_REPEATS else solver.likeliest(target, _RIDGES)
            fit = solver.best(target, ridges, held_out)
            errors = y - (wanted - fit.errors / trust) ** 2 if rooted else fit.errors / trust
            members.append(Member(view, rbf, metric, fit.ridge, fit.weights * trust, errors, rooted=rooted))
        return members, solver

    first, stressed, trust = [], {}, np.ones(len(y))
    for view in views:
        spectra = look(view)
        equalising = (spectra.var(axis=0) + rounding[view]) ** -_EQUALISING
        (linear,), solver = fitted(view, spectra, equalising, False, trust)
        first += [linear, *fitted(view, spectra, equalising, True, trust)[0]]
        stressed[view] = linear.metric * _relevance(spectra, linear, solver)
    _share_out(first, 1, sharpness)
    best = sorted(views, key=lambda view: -sum(each.share for each in first if each.view == view))[:keep]
    trust, roots = _trust(average_errors(first)), (False, True) if y.min() >= 0 else (False,)
    second = [member for view in best for member in fitted(view, look(view), stressed[view], True, trust, roots)[0]]
    for member in first:
        member.share = 0.0
    for member in second:
        member.second_round = True
    _share_out([each for each in first if each.view in best], 1 - _SECOND_ROUND_SHARE, sharpness)
    _share_out(second, _SECOND_ROUND_SHARE, sharpness)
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


def _share_out(members: list[Member], total: float, sharpness: float) -> None:
    # Between the RMSE, which is what counts, and the mean error, which one odd sample sways less.
    errors = np.sqrt([each.rmse * np.abs(each.errors).mean() for each in members]) + 1e-300
    shares = (errors.min() / errors) ** sharpness
    shares[total * shares < _LEAST_SHARE * shares.sum()] = 0
    for member, share in zip(members, total * shares / shares.sum(), strict=True):
        member.share = float(share)
