"""The cross-validated error of PLS on many subsets of the bands: what the selectors spend their time on."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from fielddaemon_models.arrays import Floats, Indices, Mask
from fielddaemon_models.numerics.pls import BATCH, Product, SampleForm, band_form, centred, running

# Up to this many bands, forming a subset's own Gram matrices is cheaper than multiplying by its spectra each time.
_NARROW = 72
# Subsets that share one Gram matrix, of the bands that any of them holds.
_SHARING = 50


class SubsetScorer:
    """A subset is a mask over the bands. Its error is the RMSECV at the best of 1 to `components` components.

    `held` has one row a fold, and holds each sample out once. An empty subset predicts the mean.
    """

    def __init__(self, x: Floats, y: Floats, held: Mask, components: int) -> None:
        self.samples, self.bands = x.shape
        self._held, self._fitted = held, ~held
        self.components = max(1, min(components, self.bands, int(self._fitted.sum(axis=1).min()) - 1))
        # One row a band; then zeros, which pad subsets to one width; then the target.
        self._rows = np.zeros((self.bands + 2, self.samples))
        self._rows[:-2], self._rows[-1] = centred(x).T, centred(y)
        self._y = self._rows[-1]
        self._squares = np.vecdot(self._rows, self._rows)

    def errors(self, subsets: Mask) -> Floats:
        """Each subset's error."""
        return self._least(self.squared_errors(subsets))

    def squared_errors(self, subsets: Mask) -> Floats:
        """Each subset's sum of squared errors with 1, 2, ... components."""
        result = np.empty((len(subsets), self.components))
        for batch, members in self._batches(subsets, len(self._held)):
            total = self._squares[members].sum(axis=1, keepdims=True)
            if members.shape[1] <= _NARROW:
                blocks = self._blocks[_with_target(members)].swapaxes(1, 2)
                gram = _training_grams(blocks)
                product = partial(np.matvec, gram[..., :-1, :-1])
                result[batch] = self._by_band(product, gram[..., -1, :-1], blocks, total).sum(axis=1)
            else:
                result[batch] = self._by_sample(_kernel_product(self._rows[members]), len(batch), total)
        return result

    def errors_if_toggled(self, subset: Mask, changes: Indices) -> Floats:
        """The error after each row of `changes` alone is dropped from the subset or, if it is not there, added.

        A row lists bands that are all in the subset or all outside it, and is padded with the number of bands.
        """
        dropped = subset[changes[:, 0]]
        result = np.empty((len(changes), self.components))
        if subset.sum() < 1.2 * self.samples:
            masks = np.tile(np.append(subset, False), (len(changes), 1))
            np.put_along_axis(masks, changes, ~dropped[:, None], axis=1)
            for alike in (np.flatnonzero(dropped), np.flatnonzero(~dropped)):
                for batch in _parts(alike, _SHARING):
                    result[batch] = self._sharing_gram(masks[batch, :-1])
        else:
            rows = self._rows[:-2][subset]
            kernel, signs = rows.T @ rows, np.where(dropped, -1.0, 1.0)[:, None, None]
            for batch in _parts(np.arange(len(changes)), 2 * BATCH // (self._held.size * self.components)):
                product = partial(_updated, kernel, self._rows[changes[batch]], signs[batch])
                result[batch] = self._by_sample(product, len(batch), kernel.trace())
        return self._least(result)

    def coefficients(self, subsets: Mask) -> Floats:
        """Each subset's coefficients from all samples and components, with zeros for the bands outside it."""
        result = np.zeros((len(subsets), self.bands + 1))
        for batch, members in self._batches(subsets, 1):
            total = self._squares[members].sum(axis=1)
            result[batch[:, None], members] = self._coefficients(self._rows[members], self._y, total)
        return result[:, :-1]

    def coefficients_from(self, bands: Indices, fitted: Mask) -> Floats:
        """The coefficients of these bands, learned from the marked samples alone."""
        rows = self._rows[bands].compress(fitted, axis=1)[None]
        rows -= rows.mean(axis=2, keepdims=True)
        return self._coefficients(rows, self._y[fitted], self._squares[bands].sum()).ravel()

    def narrowed(self, bands: Indices) -> "SubsetScorer":
        """A scorer with the same folds, for these bands only."""
        return SubsetScorer(self._rows[bands].T, self._y, self._held, self.components)

    def _coefficients(self, rows: Floats, y: Floats, total: Floats | float) -> Floats:
        width = rows.shape[1]
        product = partial(np.matvec, rows @ rows.mT) if width <= _NARROW else partial(_through_samples, rows)
        directions, steps = band_form(product, rows @ y, min(self.components, width), total)
        coefficients: Floats = np.vecmat(steps, directions)
        return coefficients

    def _batches(self, subsets: Mask, folds: int) -> Iterator[tuple[Indices, Indices]]:
        """Subsets of like size: their numbers, and their bands padded to one width."""
        members, sizes = padded(subsets)
        order = np.argsort(-sizes, kind="stable")
        while len(order):
            width = max(1, sizes[order[0]])
            # A batch has a fixed cost, so narrower subsets join it until their padding would cost more.
            waste = np.cumsum(width - sizes[order]) * folds
            footprint = self.samples + folds * min(width, _NARROW)
            count = min(np.searchsorted(waste, 2000), max(1, 4 * BATCH // (width * footprint)))
            batch, order = order[:count], order[count:]
            yield batch, members[batch, :width]

    def _sharing_gram(self, subsets: Mask) -> Floats:
        pool = _with_target(np.flatnonzero(subsets.any(axis=0)))
        blocks = self._blocks[pool].swapaxes(0, 1)
        gram = _training_grams(blocks)
        inside = subsets[:, pool[:-1]].astype(np.float64)

        def product(directions: Floats) -> Floats:
            result: Floats = directions @ gram[:, :-1, :-1]
            result *= inside
            return result

        total = self._squares[pool[:-1]].sum()
        errors: Floats = self._by_band(product, gram[:, -1:, :-1] * inside, blocks[:, None], total).sum(axis=0)
        return errors

    def _by_band(self, product: Product, covariance: Floats, blocks: Floats, total: Floats | float) -> Floats:
        """Squared errors in each fold."""
        directions, steps = band_form(product, covariance, self.components, total)
        misses = running(steps) @ (directions @ blocks[..., :-1, :])
        misses -= blocks[..., -1:, :]
        errors: Floats = np.vecdot(misses, misses)
        return errors

    def _by_sample(self, product: Product, models: int, total: Floats | float) -> Floats:
        fitted = np.broadcast_to(self._fitted, (models, *self._held.shape))
        predictions = SampleForm(product, self._y, fitted, self.components, total).predictions()
        misses = predictions[:, self._held.argmax(axis=0), :, np.arange(self.samples)] - self._y[:, None, None]
        errors: Floats = np.einsum("smc,smc->mc", misses, misses)
        return errors

    def _least(self, squared_errors: Floats) -> Floats:
        errors: Floats = np.sqrt(squared_errors.min(axis=1) / self.samples)
        return errors

    @cached_property
    def _blocks(self) -> Floats:
        """(rows, folds, samples): each fold's held-out samples, padded with zeros, and two made-up samples.

        Both are multiples of the held-out samples' sum, by which the others' mean differs from zero. With the first,
        the block's Gram matrix is what the fold takes from that of all samples. With both, its sum of squared misses
        is that of a model centred on the other samples.
        """
        sizes = self._held.sum(axis=1)
        blocks = np.zeros((len(self._rows), len(sizes), sizes.max() + 2))
        for fold, (held, size) in enumerate(zip(self._held, sizes, strict=True)):
            blocks[:, fold, :size] = self._rows[:, held]
        others = self.samples - sizes
        blocks[..., -2:] = blocks.sum(axis=2, keepdims=True) * np.sqrt([1 / others, self.samples / others**2]).T
        return blocks


def padded(subsets: Mask) -> tuple[Indices, Indices]:
    """Each subset's bands, padded to one width with the number of bands, and its size."""
    owners, bands = np.divmod(np.flatnonzero(subsets), subsets.shape[1])
    sizes = np.bincount(owners, minlength=len(subsets))
    members = np.full((len(subsets), sizes.max(initial=1)), subsets.shape[1])
    members[np.arange(members.shape[1]) < sizes[:, None]] = bands
    return members, sizes


def _training_grams(blocks: Floats) -> Floats:
    """(..., folds, rows, rows): the cross-products of the samples outside each fold, about their own mean."""
    taken: Floats = blocks[..., :-1] @ blocks[..., :-1].mT
    shifts = blocks[..., -2].copy()
    whole = taken.sum(axis=-3) - shifts.mT @ shifts
    np.subtract(whole[..., None, :, :], taken, out=taken)
    return taken


def _with_target(members: Indices) -> Indices:
    return np.concatenate([members, np.full((*members.shape[:-1], 1), -1)], axis=-1)


def _kernel_product(rows: Floats) -> Product:
    if rows.shape[1] < rows.shape[2]:
        return lambda residuals: residuals @ rows.mT @ rows
    kernels = rows.mT @ rows
    return lambda residuals: residuals @ kernels


def _through_samples(rows: Floats, directions: Floats) -> Floats:
    product: Floats = np.matvec(rows, np.vecmat(directions, rows))
    return product


def _updated(kernel: Floats, rows: Floats, signs: Floats, residuals: Floats) -> Floats:
    """The product with a kernel to which each model adds rows of its own, or from which it takes them."""
    product: Floats = (residuals.reshape(-1, len(kernel)) @ kernel).reshape(residuals.shape)
    weights = residuals @ rows.mT * signs
    product += weights * rows if rows.shape[1] == 1 else weights @ rows
    return product


def _parts(numbers: Indices, most: int) -> list[Indices]:
    return np.array_split(numbers, -(-len(numbers) // max(1, most))) if len(numbers) else []
