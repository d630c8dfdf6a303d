"""The successive projections algorithm (Araújo et al. 2001)."""

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, Mask
from fielddaemon_models.base import Count, Seed, Selector
from fielddaemon_models.figures import Figure, error_curve
from fielddaemon_models.numerics.folds import held_out_masks
from fielddaemon_models.numerics.pls import centred, running

# Numbers in one batch of chains: about what a processor's cache holds.
_BATCH = 400_000


class SPA(Selector):
    """From every band, grows a chain by adding the band that is least like those in it.

    Keeps the start and length whose linear regression has the least leave-one-out error, or with groups the least
    5-fold error. Each chain is a pivoted Cholesky factorisation of one shared Gram matrix.
    """

    min_bands: Count = 1
    max_bands: Count = 24
    random_state: Seed = 0

    def _select(self, x: Floats, y: Floats, groups: Indices) -> Indices:
        samples, bands = x.shape
        folds = held_out_masks(groups, 5, self.random_state) if groups.max() + 1 < samples else None
        fewest_rows = samples - (1 if folds is None else folds.sum(axis=1).max())
        length = max(1, min(self.max_bands, bands, fewest_rows - 2))
        x, y = centred(x), centred(y)
        # With the samples appended, the same row operations also give each chain's orthonormal basis.
        gram = np.empty((bands, bands + samples))
        np.matmul(x.T, x, out=gram[:, :bands])
        gram[:, bands:] = x.T
        chains, errors = [], []
        step = max(1, _BATCH // (length * gram.shape[1]))
        for first in range(0, bands, step):
            chain, basis = _grow(gram, np.arange(first, min(first + step, bands)), length)
            chains.append(chain)
            errors.append(_leave_one_out(basis, y) if folds is None else _cross_validated(basis, y, folds))
        # Among errors equal but for rounding, the shortest chain wins.
        error = np.vstack(errors) + 1e-12 * (y @ y) * np.arange(length)
        self.errors_ = np.sqrt(error.min(axis=0) / samples)
        error[:, : min(self.min_bands, length) - 1] = np.inf
        start, last = np.unravel_index(np.argmin(error), error.shape)
        self.chain_ = np.vstack(chains)[start, : last + 1]
        return np.unique(self.chain_)

    def figures(self) -> list[Figure]:
        counts, caption = np.arange(len(self.errors_)) + 1, "Linear regression on the best chain of each length."
        return [error_curve("Error by number of bands", "Bands", counts, self.errors_, len(self.chain_) - 1, caption)]


def _grow(gram: Floats, starts: Indices, length: int) -> tuple[Indices, Floats]:
    """Each start's chain of bands, and its basis as (chains, length, samples)."""
    bands = len(gram)
    each = np.arange(len(starts))
    norms = gram.diagonal()
    remaining = np.tile(norms, (len(starts), 1))
    factor = np.empty((len(starts), length, gram.shape[1]))
    chain = np.empty((len(starts), length), np.intp)
    for step in range(length):
        pivot = chain[:, step] = remaining.argmax(axis=1) if step else starts
        left = remaining[each, pivot]
        # A band that adds nothing beyond rounding gets a zero basis vector, so it never lowers the error.
        gain = np.where(left > 1e-12 * norms[pivot] + 1e-300, left, np.inf) ** -0.5
        row = gram[pivot]
        row -= (factor[each, :step, pivot][:, None] @ factor[:, :step])[:, 0]
        np.multiply(row, gain[:, None], out=factor[:, step])
        remaining -= np.square(factor[:, step, :bands])
        remaining[each, pivot] = -1
    return chain, factor[..., bands:]


def _leave_one_out(basis: Floats, y: Floats) -> Floats:
    misses = running(basis @ y) @ basis - y
    leverage = np.tri(basis.shape[1]) @ np.square(basis)
    misses /= np.maximum(1 - 1 / len(y) - leverage, 1e-12)
    error: Floats = np.vecdot(misses, misses)
    return error


def _cross_validated(basis: Floats, y: Floats, folds: Mask) -> Floats:
    error = np.zeros(basis.shape[:2])
    whole, covariance = basis @ basis.mT + 1e-10 * np.eye(basis.shape[1]), basis @ y
    for held in folds:
        # Basis and target sum to zero, so all that the training rows give follows from the held-out ones.
        part, target, others = basis.compress(held, axis=2), y[held], np.count_nonzero(~held)
        shift, offset = part.sum(axis=2, keepdims=True) / others, target.sum() / others
        # Made orthonormal again on the training rows, in order, so that one solve serves every length.
        rotation = np.linalg.inv(np.linalg.cholesky(whole - part @ part.mT - others * shift * shift.mT))
        steps = np.matvec(rotation, covariance - part @ target - others * offset * shift[..., 0])
        misses = running(steps) @ rotation @ (part + shift) - (target + offset)
        error += np.vecdot(misses, misses)
    return error
