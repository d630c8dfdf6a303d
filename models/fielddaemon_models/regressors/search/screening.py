"""A quick verdict on one preprocessing: a few bands by SPA, under the best KELM of a small grid."""

from typing import NamedTuple

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, Mask
from fielddaemon_models.figures import Figure
from fielddaemon_models.numerics.kernels import grid_errors, mutual_distances
from fielddaemon_models.preprocessing.scaling import reciprocal_spread


class Verdict(NamedTuple):
    rmse: float
    bands: Indices
    C: float
    S: float
    # SPA's, if it searched.
    figures: tuple[Figure, ...] = ()


def one_chain(x: Floats, y: Floats, length: int) -> Indices:
    """SPA's chain from the band that correlates best with the target. One start needs no Gram matrix."""
    x = x - x.mean(axis=0)
    remaining = np.einsum("ij,ij->j", x, x)
    negligible = 1e-12 * remaining.max()
    chain = [int(np.argmax((y @ x) ** 2 / (remaining + negligible + 1e-300)))]
    basis = np.empty((0, len(x)))
    while len(chain) < length and remaining[chain[-1]] > negligible:
        direction = x[:, chain[-1]] - basis @ x[:, chain[-1]] @ basis
        basis = np.vstack([basis, direction / np.linalg.norm(direction)])
        remaining -= (basis[-1] @ x) ** 2
        if remaining.max() <= negligible:
            break
        chain.append(int(remaining.argmax()))
    return np.sort(chain)


def judge(x: Floats, y: Floats, bands: Indices, folds: Mask, cs: Floats, widths: Floats) -> Verdict:
    x = x[:, bands]
    scores = (x - x.mean(axis=0)) * reciprocal_spread(x.std(axis=0), x)
    errors = grid_errors(mutual_distances(scores), y, folds, widths, 1 / cs)
    width, c = np.unravel_index(errors.argmin(), errors.shape)
    return Verdict(float(np.sqrt(errors.min())), bands, float(cs[c]), float(widths[width]))
