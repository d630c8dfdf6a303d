"""A Gaussian process in which each study may deviate, so that the shared part learns what holds between laboratories.

Each view of the spectrum is weighted by band and reduced to a few components. These features get a linear kernel and
an RBF kernel on fixed centres. The traits are learned as square roots. The settings were chosen by leaving whole
studies out.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.ndimage import gaussian_filter1d

from fielddaemon_models.arrays import Floats, Indices, in_16_bits, in_32_bits
from fielddaemon_models.graph.tensor import Values
from fielddaemon_models.views import View, Views

COMPONENTS = 24
_CENTRES = 150
_GAMMA, _LINEAR = 0.3, 0.6
# Variances, for a standardised trait: of a study's own offset, linear and RBF parts, and of one leaf's error.
_OWN_OFFSET, _OWN_LINEAR, _OWN_RBF, _NOISE = 0.1, 0.1, 0.2, 0.15
# Instruments change detector in these stretches, each in its own way.
_SPLICES_NM = (945, 1045), (1770, 1950)


class Regression:
    """`traits` has a column for each trait, with NaN where a leaf has no value. `studies` numbers each row's study."""

    def __init__(
        self,
        spectra: Floats,
        traits: Floats,
        studies: Indices,
        views: Views,
        chosen: Sequence[View],
        random: np.random.Generator,
    ) -> None:
        roots = np.sqrt(traits)
        self._mean, self._spread = np.nanmean(roots, axis=0), np.nanstd(roots, axis=0)
        targets = (roots - self._mean) / self._spread
        self._views, look = views, views.of(spectra)
        self._reducers = {
            view: _Reducer(look(view), views.grid[view.start : view.stop], targets, studies) for view in chosen
        }
        features, rows = self.features(spectra), random.choice(len(spectra), _CENTRES, replace=False)
        self._centres = [in_16_bits(each[rows]) for each in features]
        self._whiteners = [_whitener(_closeness(each, each)) for each in self._centres]
        linear, curved = self._layers(features)
        shared = np.hstack([np.ones((len(spectra), 1)), _LINEAR**0.5 * linear, curved])
        own = _OWN_OFFSET + _OWN_LINEAR * linear @ linear.T + _OWN_RBF * curved @ curved.T
        covariance = shared @ shared.T + (studies[:, None] == studies) * own + _NOISE * np.eye(len(spectra))
        # For each study, the weights of a model fitted without it. None has those of the whole.
        self._weights: dict[int | None, Floats] = {
            study: np.empty((shared.shape[1], traits.shape[1])) for study in [None, *np.unique(studies).tolist()]
        }
        for column, target in enumerate(targets.T):
            known = np.flatnonzero(np.isfinite(target))
            inverse = cho_solve(cho_factor(covariance[np.ix_(known, known)]), np.eye(len(known)))
            dual = inverse @ target[known]
            for study, weights in self._weights.items():
                out = studies[known] == study
                without = dual - inverse[:, out] @ np.linalg.solve(inverse[np.ix_(out, out)], dual[out])
                weights[:, column] = without @ shared[known]

    def features(self, spectra: Values) -> list[Values]:
        look = self._views.of(spectra)
        return [reduce(look(view)) for view, reduce in self._reducers.items()]

    def _layers(self, features: Sequence[Floats]) -> tuple[Floats, Floats]:
        parts = zip(features, self._centres, self._whiteners, strict=True)
        curved = [_closeness(each, centres) @ whitener for each, centres, whitener in parts]
        return np.hstack(features) / len(features) ** 0.5, np.hstack(curved) / len(features) ** 0.5

    def values(self, features: Sequence[Values], without: int | None = None) -> Values:
        """A column for each trait."""
        weights, count = self._weights.get(without, self._weights[None]), len(features)
        slopes, bends = np.split(weights[1:] / count**0.5, [count * COMPONENTS])
        total = np.hstack(features) @ in_32_bits(_LINEAR**0.5 * slopes) + weights[0]
        for each, centres, whitener, own in zip(
            features, self._centres, self._whiteners, np.split(bends, count), strict=True
        ):
            total = total + _closeness(each, centres) @ in_32_bits(whitener @ own)
        root = np.maximum(total * self._spread + self._mean, 0)
        return root * root


class _Reducer:
    """From one view to its features. Quiet bands count for more, and so do those that bear on the traits."""

    def __init__(self, view: Floats, nm: Floats, targets: Floats, studies: Indices) -> None:
        centred = view - view.mean(axis=0)
        usable = ~np.any([(nm > low) & (nm < high) for low, high in _SPLICES_NM], axis=0)
        scale = _of_unit_size(centred, usable * centred.var(axis=0) ** -0.375)
        relevance = np.sqrt(sum(_relevance(centred * scale, target, studies) ** 2 for target in targets.T))
        scale = _of_unit_size(centred, scale * relevance)
        projection = scale[:, None] * np.linalg.eigh((centred * scale).T @ (centred * scale))[1][:, -COMPONENTS:]
        self._size = float(np.abs(projection).max())
        self._projection = in_16_bits(projection / self._size)
        self._mean = view.mean(axis=0) @ self._projection * self._size

    def __call__(self, view: Values) -> Values:
        return view @ self._projection * self._size - self._mean


def _of_unit_size(centred: Floats, scale: Floats) -> Floats:
    return np.asarray(scale / np.sqrt(np.mean(centred**2 @ scale**2)))


def _relevance(x: Floats, target: Floats, studies: Indices) -> Floats:
    """Each band's weight in a ridge regression, mostly within studies, over how far the data fix it."""
    known = np.isfinite(target)
    both, studies, ridge = np.column_stack([x, target])[known], studies[known], 0.05
    for study in np.unique(studies):
        both[studies == study] -= 0.8 * both[studies == study].mean(axis=0)
    inverse = np.linalg.inv(both[:, :-1].T @ both[:, :-1] + ridge * np.eye(x.shape[1]))
    determined = np.maximum(1 - ridge * np.diag(inverse), 1e-6)
    return np.asarray(gaussian_filter1d(np.abs(inverse @ (both[:, -1] @ both[:, :-1])) / np.sqrt(determined), 2))


def _closeness(features: Values, centres: Floats) -> Values:
    own = (features * features) @ np.ones((centres.shape[1], 1))
    return np.exp((features @ centres.T - 0.5 * own - in_32_bits(0.5 * np.sum(centres**2, axis=1))) * (2 * _GAMMA))


def _whitener(kernel: Floats) -> Floats:
    """Closeness to the centres, times this, gives features whose inner products are the kernel (Nyström's method)."""
    values, basis = np.linalg.eigh((kernel + kernel.T) / 2)
    return np.asarray(basis / np.sqrt(np.maximum(values, 0) + 1e-4))
