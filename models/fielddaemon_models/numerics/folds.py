"""Cross-validation folds that never divide a group."""

import numpy as np

from fielddaemon_models.arrays import Indices, Mask


def fold_numbers(groups: Indices, folds: int, seed: int | None) -> Indices:
    """Each row's fold, at random but of nearly equal sizes. There are fewer folds if there are fewer groups."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    filled = [0] * min(folds, len(sizes))
    fold_of = np.empty(len(sizes), np.intp)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        fold_of[group] = emptiest = filled.index(min(filled))
        filled[emptiest] += sizes[group]
    return fold_of[codes]


def held_out_masks(groups: Indices, folds: int, seed: int | None) -> Mask:
    """One row a fold, true for the samples that it holds out. Where all are one group, rows are split instead."""
    numbers = fold_numbers(groups if np.ptp(groups) else np.arange(len(groups)), folds, seed)
    masks: Mask = numbers == np.arange(numbers.max() + 1)[:, None]
    return masks


def resample_masks(groups: Indices, resamples: int, share: float, rng: np.random.Generator) -> Mask:
    """One row a resample, true for the samples of a random `share` of the groups: at least one, and never all."""
    codes = np.unique(groups, return_inverse=True)[1] if np.ptp(groups) else np.arange(len(groups))
    count = int(codes.max()) + 1
    drawn = min(max(round(share * count), 1), count - 1)
    keys = rng.random((resamples, count))
    masks: Mask = keys < np.partition(keys, drawn, axis=1)[:, drawn, None]
    return masks.take(codes, axis=1)
