"""The default regressor: a weighted average of KELMs, each on its own view of the spectrum.

1. Every view gets a linear and an RBF KELM, scored by exact held-out errors.
2. The best views get a second pair, which stresses the bands that the first found relevant and trusts odd reference
   values less.
3. Members are averaged by their errors. Soft weights beat choosing a winner, whose lead is mostly luck.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, in_32_bits
from fielddaemon_models.base import Count, Regressor, Seed, Trial, Wavelengths
from fielddaemon_models.graph.tensor import Values, alongside, dot_rows
from fielddaemon_models.numerics.ridge import HeldOut, KernelRidge, RidgeFit
from fielddaemon_models.preprocessing.scaling import reciprocal_spread
from fielddaemon_models.regressors.views import View, Views

_RIDGES = np.logspace(-6, 1, 29)
# Bands are divided by this power of their spread: quiet bands count for more, but noise is not made equal to signal.
_EQUALISING = 0.75
_RBF_GAMMA = 0.1
# A member's share falls with this power of its held-out RMSE.
_SHARPNESS = 10
_SECOND_ROUND_SHARE = 0.4
# The tails of the Student distribution that reference errors are taken to follow.
_DEGREES_OF_FREEDOM = 6
_ROWS_AT_ONCE = 2000


@dataclass
class _Member:
    view: View
    rbf: bool
    # The kernels work on sum(metric * a * b), for spectra a and b in this view, less its mean.
    metric: Floats
    fit: RidgeFit
    weights: Floats
    second_round: bool = False
    share: float = 0.0


class KELMCommittee(Regressor):
    """Takes reflectance, best binned to a few nm. Keeps the `views` best views.

    With more than `centres` samples, the search runs on that many, which become the kernels' centres, and the
    weights are then fitted to all: time and memory grow linearly from there.
    """

    views: Count = 16
    centres: Count = 700
    wavelengths: Wavelengths = None
    random_state: Seed = 0

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        rows = np.sort(np.random.default_rng(self.random_state).permutation(len(x))[: self.centres])
        # The centres are stored in 16 bits, and the fit must see what the model file will hold.
        self.least_, self.step_ = x[rows].min(axis=0), np.ptp(x[rows], axis=0) / 65535 + 1e-300
        self.codes_ = np.round((x[rows] - self.least_) / self.step_)
        self.views_ = Views(self.grid_)
        look = self.views_.of(self._centres(x))
        self.means_ = {view: in_32_bits(look(view).mean(axis=0)) for view in self.views_.all}
        self.intercept_ = y.mean()
        search = _Search(lambda view: look(view) - self.means_[view], y[rows] - self.intercept_, groups[rows])
        tried = search.run(self.views_.all, self.views)
        self.trials_ = [Trial(self._label(each), each.fit.rmse, each.share) for each in tried]
        self.members_ = sorted((each for each in tried if each.share), key=lambda each: -each.share)
        self.means_ = {each.view: self.means_[each.view] for each in self.members_}
        if len(rows) < len(x):
            self._refit(x, y - self.intercept_)
        else:
            self.stretch_ = search.stretch(self.members_)
        self._merge(look)

    def _label(self, member: _Member) -> str:
        kernel = ("RBF" if member.rbf else "linear") + (", reweighted" if member.second_round else "")
        return f"KELM on {self.views_.label(member.view)} ({kernel})"

    def _centres(self, x: Values) -> Values:
        return alongside(x, self.codes_) * self.step_ + self.least_

    def _refit(self, x: Floats, y: Floats) -> None:
        """Fit each member's weights to all rows, keeping its centres (the Nyström method)."""
        self.stretch_ = 1.0
        look, look_centres = self.views_.of(x), self.views_.of(self._centres(x))
        for member in self.members_:
            root = np.sqrt(member.metric)
            spectra, centres = (
                (each(member.view) - self.means_[member.view]) * root for each in (look, look_centres)
            )
            values, basis = np.linalg.eigh(_kernel(centres, centres, member.rbf))
            keep = values > 1e-11 * values[-1]
            whiten = basis[:, keep] / np.sqrt(values[keep])
            gram, moment = member.fit.ridge * np.eye(keep.sum()), np.zeros(keep.sum())
            for start in range(0, len(x), _ROWS_AT_ONCE):
                part = slice(start, start + _ROWS_AT_ONCE)
                features = _kernel(spectra[part], centres, member.rbf) @ whiten
                gram += features.T @ features
                moment += y[part] @ features
            member.weights = whiten @ np.linalg.solve(gram, moment)

    def _merge(self, look: Callable[[View], Floats]) -> None:
        """Sum each view's linear members into one vector, and fold the shares into the weights."""
        self.slopes_ = {view: np.zeros(len(mean)) for view, mean in self.means_.items()}
        for member in self.members_:
            member.weights = member.weights * member.share * self.stretch_
            self.intercept_ += member.weights.sum()
            centres = look(member.view) - self.means_[member.view]
            if member.rbf:
                # exp(-|a - b|^2) has a factor for b alone, which can join b's weight.
                member.weights *= np.exp(-_RBF_GAMMA * (centres**2 @ member.metric))
            else:
                self.slopes_[member.view] += member.weights @ centres * member.metric

    def used_grid(self) -> Floats:
        return np.unique(np.concatenate([self.grid_[view.start : view.stop] for view in self.means_]))

    def forward(self, x: Values) -> Values:
        look, look_centres = self.views_.of(x), self.views_.of(self._centres(x))
        total = self.intercept_
        for view, mean in self.means_.items():
            spectra, centres = look(view) - mean, look_centres(view) - mean
            total = total + spectra @ self.slopes_[view][:, None]
            for member in self.members_:
                if member.rbf and member.view == view:
                    weighted = spectra * member.metric
                    own = (weighted * spectra) @ np.full((len(mean), 1), 0.5)
                    closeness = dot_rows(weighted, centres, len(self.codes_)) - own
                    total = total + np.exp(closeness * (2 * _RBF_GAMMA)) @ member.weights[:, None]
        return total


class _Search:
    def __init__(self, look: Callable[[View], Floats], y: Floats, groups: Indices) -> None:
        self._look, self._y, self._held_out = look, y, HeldOut(groups)

    def run(self, views: list[View], keep: int) -> list[_Member]:
        """Every member tried. Those that are not used have a share of 0."""
        first, metrics = [], {}
        for view in views:
            spectra = self._look(view)
            metric = reciprocal_spread(spectra.std(axis=0), spectra) ** (2 * _EQUALISING)
            for member, solver in self._pair(view, spectra, metric, np.ones(len(spectra))):
                first.append(member)
                if not member.rbf:
                    metrics[view] = member.metric * np.sqrt(_relevance(spectra, member.fit, solver))
        _share_out(first, 1)
        best = sorted(views, key=lambda view: -sum(each.share for each in first if each.view == view))[:keep]
        trust = _trust(np.sum([each.share * each.fit.errors for each in first], axis=0))
        second = [
            member for view in best for member, _ in self._pair(view, self._look(view), metrics[view], trust)
        ]
        for member in first:
            member.share = 0.0
        for member in second:
            member.second_round = True
        _share_out([each for each in first if each.view in best], 1 - _SECOND_ROUND_SHARE)
        _share_out(second, _SECOND_ROUND_SHARE)
        return first + second

    def _pair(
        self, view: View, spectra: Floats, metric: Floats, trust: Floats
    ) -> Iterator[tuple[_Member, KernelRidge]]:
        metric = in_32_bits(metric / max(np.mean(spectra**2 @ metric), 1e-300))
        scaled, y = spectra * np.sqrt(metric), self._y * trust
        for rbf in (False, True):
            solver = KernelRidge(_kernel(scaled, scaled, rbf) * trust * trust[:, None])
            # The likelihood takes rows as independent, so it would let a sample's repeats be memorised.
            ridges = _RIDGES[::3] if self._held_out.has_groups else solver.likeliest(y, _RIDGES)
            fit = solver.best(y, ridges, self._held_out)
            yield (
                _Member(
                    view,
                    rbf,
                    metric,
                    RidgeFit(fit.ridge, fit.weights, fit.errors / trust),
                    fit.weights * trust,
                ),
                solver,
            )

    def stretch(self, members: list[_Member]) -> float:
        """The factor that undoes averaging's pull toward the mean, from the held-out predictions."""
        predicted = self._y - np.sum([each.share * each.fit.errors for each in members], axis=0)
        return float(np.clip(predicted @ self._y / max(predicted @ predicted, 1e-300), 0.9, 1.1))


def _kernel(a: Floats, b: Floats, rbf: bool) -> Floats:
    kernel = a @ b.T
    if rbf:
        kernel -= 0.5 * np.einsum("ij,ij->i", a, a)[:, None]
        kernel -= 0.5 * np.einsum("ij,ij->i", b, b)
        np.exp(2 * _RBF_GAMMA * kernel, out=kernel)
    # The constant is the intercept.
    kernel += 1
    return kernel


def _relevance(spectra: Floats, fit: RidgeFit, solver: KernelRidge) -> Floats:
    """MacKay's update of each band's prior variance: its squared weight, over how far the data determine it."""
    determined = 1 / (solver.values + fit.ridge) @ (solver.basis.T @ spectra) ** 2
    relevance: Floats = (fit.weights @ spectra) ** 2 / np.maximum(determined, 1e-300)
    return relevance


def _trust(errors: Floats) -> Floats:
    """The square root of each row's weight under a Student distribution of errors."""
    squares = errors**2
    variance = (np.median(squares) / 0.455 + squares.mean()) / 2 + 1e-300
    trust = (_DEGREES_OF_FREEDOM + squares / variance) ** -0.5
    normalised: Floats = trust / np.exp(np.log(trust).mean())
    return normalised


def _share_out(members: list[_Member], total: float) -> None:
    # Errors are weighted as in the member's own fit.
    errors = np.array([each.fit.rmse for each in members]) + 1e-300
    shares = (errors.min() / errors) ** _SHARPNESS
    for member, share in zip(members, total * shares / shares.sum(), strict=True):
        member.share = float(share)
