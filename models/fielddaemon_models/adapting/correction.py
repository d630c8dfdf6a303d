"""A Gaussian process for a model's errors: an offset, a slope, a part that follows the spectrum, and noise.

A few values cannot say how large each part is, so a grid of sizes is averaged by prior and likelihood. That includes
"nothing to correct", which keeps a good model from being made worse. The errors of leaving out each sample are exact,
the averaging included.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.numerics.ridge import rows_by_group

# Each is a variance as a multiple of the noise's, with its prior weight. The widest are for a change of unit.
_OFFSETS_AND_SLOPES = {(o, s): 1 / 6 for o in (0.2, 2.5) for s in (0.02, 0.15, 1)} | {(50, 1): 0.1, (1e4, 1e3): 0.01}
_SPECTRAL = {size: np.exp(-0.5 * (np.log(size / 8) / 1.1) ** 2) for size in np.logspace(-0.5, 2.5, 7).tolist()}
# Scans of one sample share this much of their noise, since they share a reference value.
_SHARED_NOISE = 0.8


@dataclass(frozen=True)
class Correction:
    # For the kernel's columns, and for the offset and the slope.
    weights: Floats
    trend: Floats
    # The average variances of the offset, the slope, the spectral part and the noise.
    variances: Floats
    covariance: Floats
    # Of each row when its sample is left out, and that error's standard deviation.
    errors: Floats
    deviations: Floats


def fit_correction(errors: Floats, kernel: Floats, level: Floats, samples: Indices, trust: float) -> Correction:
    """`level` is the standardised prediction, and `trust` the prior probability that nothing needs correcting."""
    count, groups = len(errors), rows_by_group(samples)
    noise = _SHARED_NOISE * (samples[:, None] == samples) + (1 - _SHARED_NOISE) * np.eye(count)
    parts = np.array([np.ones((count, count)), np.outer(level, level), kernel, noise])
    grid = list(itertools.product(_OFFSETS_AND_SLOPES.items(), _SPECTRAL.items()))
    sizes = np.array([(0, 0, 0, 1)] + [(*trend, spectral, 1) for (trend, _), (spectral, _) in grid])
    priors = np.array([a * b for (_, a), (_, b) in grid])
    log_priors = np.log(np.r_[trust, (1 - trust) * priors / priors.sum()])
    duals, evidence, misfits = np.empty((len(sizes), count)), np.empty(len(sizes)), np.empty(len(sizes))
    held_errors, held_evidence = np.empty_like(duals), np.empty_like(duals)
    for each, covariance in enumerate(np.tensordot(size, parts, 1) for size in sizes):
        precision, volume = np.linalg.inv(covariance), np.linalg.slogdet(covariance)[1]
        duals[each] = dual = precision @ errors
        # The noise's own size is integrated out, which leaves the logarithm of the misfit.
        misfits[each] = misfit = dual @ errors + 1e-300
        evidence[each] = -0.5 * (count * np.log(misfit) + volume)
        for rows in groups:
            block = precision[rows[:, :, None], rows[:, None, :]]
            held_errors[each, rows] = held = np.linalg.solve(block, dual[rows, None])[..., 0]
            rest = np.maximum(misfit - np.vecdot(held, dual[rows]), 1e-12 * misfit)
            without = -0.5 * ((count - rows.shape[1]) * np.log(rest) + volume + np.linalg.slogdet(block)[1])
            held_evidence[each, rows] = without[:, None]
    shares = _normalised(log_priors + evidence)
    dual_parts = (shares[:, None] * sizes).T @ duals
    variances = (shares * misfits / count) @ sizes
    covariance = np.tensordot(variances, parts, 1)
    precision, deviations = np.linalg.inv(covariance), np.empty(count)
    for rows in groups:
        deviations[rows] = (
            np.linalg.inv(precision[rows[:, :, None], rows[:, None, :]]).diagonal(axis1=1, axis2=2) ** 0.5
        )
    return Correction(
        weights=dual_parts[2],
        trend=np.array([dual_parts[0].sum(), dual_parts[1] @ level]),
        variances=variances,
        covariance=covariance,
        errors=np.sum(_normalised(log_priors[:, None] + held_evidence) * held_errors, axis=0),
        deviations=deviations,
    )


def _normalised(logs: Floats) -> Floats:
    """Each column as probabilities."""
    weights = np.exp(logs - logs.max(axis=0))
    return np.asarray(weights / weights.sum(axis=0))
