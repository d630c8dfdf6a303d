"""The committee as an estimator."""

from collections.abc import Callable

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, in_32_bits
from fielddaemon_models.base import Count, Regressor, Seed, Trial, Wavelengths
from fielddaemon_models.graph.tensor import Values, alongside, dot_rows, padded, row_mean
from fielddaemon_models.regressors.committee.link import LinkFunction
from fielddaemon_models.regressors.committee.search import RBF_GAMMA, Member, average_errors, kernel, search
from fielddaemon_models.views import View, Views, rounding_variance

_ROWS_AT_ONCE = 2000


class KELMCommittee(Regressor):
    """Takes reflectance, best binned to a few nm, and keeps the `views` best views of it.

    With more than `centres` samples, the search runs on that many, which become the kernels' centres, and the
    weights are then fitted to all: time and memory grow linearly from there.
    """

    views: Count = 24
    centres: Count = 600
    wavelengths: Wavelengths = None
    random_state: Seed = 0

    def _fit(self, x: Floats, y: Floats, groups: Indices) -> None:
        rows = np.sort(np.random.default_rng(self.random_state).permutation(len(x))[: self.centres])
        # The centres are stored once, in 16 bits, and the fit must see what the model file will hold.
        self.least_, self.step_ = x[rows].min(axis=0), np.ptp(x[rows], axis=0) / 65535 + 1e-300
        self.codes_ = np.round((x[rows] - self.least_) / self.step_)
        self.views_ = Views(self.grid_)
        look = self.views_.of(self._centres(x))
        means = {view: in_32_bits(look(view).mean(axis=0)) for view in self.views_.all}

        def centres(view: View) -> Floats:
            centred: Floats = look(view) - means[view]
            return centred

        self.mean_ = y.mean()
        rounding = {view: rounding_variance(mean[None]) for view, mean in means.items()}
        tried = search(centres, rounding, self.views, y[rows], groups[rows])
        self.trials_ = [Trial(self._label(each), each.rmse, each.share) for each in tried]
        members = sorted((each for each in tried if each.share), key=lambda each: -each.share)
        # The views in use, best first.
        self.means_ = {each.view: means[each.view] for each in members}
        self.adjustments_ = {view: look.shift_and_scale(view) for view in self.means_}
        self.link_ = LinkFunction(y - self.mean_, average_errors(members)) if len(rows) == len(x) else None
        targets = np.array([y, np.sqrt(np.abs(y))])
        if len(rows) < len(x):
            look_at_all = self.views_.of(x)
            for each in members:
                target = targets[int(each.rooted)]
                _refit(each, centres(each.view), look_at_all(each.view) - means[each.view], target - target.mean())
        self._merge(members, centres, targets.mean(axis=1))

    def _label(self, member: Member) -> str:
        kind = ("RBF" if member.rbf else "linear") + (", reweighted" if member.second_round else "")
        kind += ", square root" if member.rooted else ""
        return f"KELM on {self.views_.label(member.view)} ({kind})"

    def _centres(self, x: Values) -> Values:
        return alongside(x, self.codes_) * self.step_ + self.least_

    def _merge(self, members: list[Member], look: Callable[[View], Floats], means: Floats) -> None:
        """Fold the shares into the weights, with one column for the target's members and one for its root's."""
        self.intercepts_, self.root_share_ = np.zeros(2), sum(each.share for each in members if each.rooted)
        self.slopes_: dict[View, Floats] = {}
        # By view and round, since the members of one round share their kernel.
        self.kernels_: dict[tuple[View, bool], tuple[Floats, Floats]] = {}
        for member in members:
            weights, centres, column = member.weights * member.share, look(member.view), int(member.rooted)
            self.intercepts_[column] += weights.sum() + member.share * means[column]
            if member.rbf:
                blank = member.metric, np.zeros((len(weights), 2))
                _, both = self.kernels_.setdefault((member.view, member.second_round), blank)
                # exp(-|a - b|^2) has a factor for b alone, which can join b's weight.
                both[:, column] = weights * np.exp(-RBF_GAMMA * (centres**2 @ member.metric))
            else:
                self.slopes_[member.view] = weights @ centres * member.metric

    def used_grid(self) -> Floats:
        return np.unique(np.concatenate([self.grid_[view.start : view.stop] for view in self.means_]))

    def forward(self, x: Values) -> Values:
        look, centres = self.views_.of(x), self.views_.of(self._centres(x))
        seen = {view: look(view) - mean for view, mean in self.means_.items()}
        linear = sum(seen[view] @ slopes[:, None] for view, slopes in self.slopes_.items())
        sums = self.intercepts_
        for (view, _), (metric, weights) in self.kernels_.items():
            weighted = seen[view] * metric
            own = (weighted * (seen[view] + 2 * self.means_[view])) @ np.full((len(metric), 1), 0.5)
            closeness = self._products(weighted, centres.curve(view), view) - own
            sums = sums + np.exp(closeness * (2 * RBF_GAMMA)) @ weights
        total = linear + sums[:, :1] - self.mean_
        if self.root_share_:
            root = np.maximum(sums[:, 1:], 0)
            total = total + root * root / self.root_share_
        return (self.link_(total) if self.link_ else total) + self.mean_

    def _products(self, x: Values, curves: Values, view: View) -> Values:
        """Inner products with the centres in a view, straight from their curves.

        A copy of the centres for each view would be simpler, but would take a third of a station's memory.
        """
        shift, scale = self.adjustments_[view]
        products = dot_rows(padded(x, view.start, len(self.grid_) - view.stop), curves, len(self.codes_))
        if shift is not None:
            products = products - row_mean(x) * x.shape[1] * shift.T
        return products if scale is None else products * scale.T


def _refit(member: Member, centres: Floats, spectra: Floats, y: Floats) -> None:
    """Fit a member's weights to all rows, keeping its centres (the Nyström method)."""
    root = np.sqrt(member.metric)
    centres = centres * root
    values, basis = np.linalg.eigh(kernel(centres, centres, member.rbf))
    # Directions that the ridge would flatten even with all rows are not worth their time.
    keep = values * len(y) / len(centres) > 0.01 * member.ridge
    whiten = basis[:, keep] / np.sqrt(values[keep])
    gram, moment = member.ridge * np.eye(keep.sum()), np.zeros(keep.sum())
    for start in range(0, len(y), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        features = kernel(spectra[part] * root, centres, member.rbf) @ whiten
        gram += features.T @ features
        moment += y[part] @ features
    member.weights = whiten @ np.linalg.solve(gram, moment)
