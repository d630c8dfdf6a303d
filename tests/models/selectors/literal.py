"""PLS the slow way, by scikit-learn, and data whose informative bands are known."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression

from tests.models.leaves import coarse_tobacco

PLANTED = [7, 23, 41]


def planted(samples=80, bands=60, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(samples, bands))
    return x, x[:, PLANTED] @ [2.0, -2.0, 1.5] + 0.2 * rng.normal(size=samples)


def leaves(rows=3, step=70):
    data = coarse_tobacco(step)
    return data.x[::rows], data.y[::rows]


def coefficient_path(x, y, components):
    """One row for each number of components."""
    fit = PLSRegression(min(components, x.shape[1]), scale=False).fit(x, y)
    return np.cumsum(fit.x_rotations_ * fit.y_loadings_, axis=1).T


def held_out_misses(x, y, held, components):
    path = coefficient_path(x[~held], y[~held], components) if x.shape[1] else np.zeros((1, 0))
    return path @ (x[held] - x[~held].mean(axis=0)).T + y[~held].mean() - y[held]


def rmsecv(x, y, folds, components):
    misses = np.hstack([held_out_misses(x, y, held, components) for held in folds])
    return np.sqrt(np.mean(misses**2, axis=1)).min()
