"""Nested cross-validation: the whole recipe, searches included, is fitted again without each fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from fielddaemon_models.arrays import Floats, Mask
from fielddaemon_models.base import Estimator
from fielddaemon_models.errors import ModelError
from fielddaemon_models.numerics.folds import held_out_masks
from fielddaemon_models.training.predictor import Predictor
from fielddaemon_models.training.samples import Samples

FOLDS = 5
FEWEST_SAMPLES = 10
FEWEST_GROUPS = 3

# Told how many fits are done, and how many there are.
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Validated:
    """A recipe fitted to all samples, and what it said of each sample when fitted without it."""

    predictor: Predictor
    predicted: Floats
    novelty: Floats


def outer_folds(samples: Samples, seed: int) -> Mask:
    distinct = samples.repeats.max(initial=-1) + 1
    if distinct < FEWEST_SAMPLES:
        raise ModelError(
            f"There are only {distinct} distinct samples with a value: at least {FEWEST_SAMPLES} are needed."
        )
    if not np.ptp(samples.y):
        raise ModelError(f"Every sample's target is {samples.y[0]:g}, so there is nothing to learn: check the column.")
    groups = samples.units.max() + 1
    if groups < FEWEST_GROUPS:
        raise ModelError(f"The samples fall into {groups} separate groups: validating by group needs {FEWEST_GROUPS}.")
    return held_out_masks(samples.units, FOLDS, seed)


def validate(
    recipes: Sequence[Sequence[Estimator]],
    samples: Samples,
    folds: Mask,
    seed: int,
    progress: Progress | None = None,
) -> list[Validated]:
    """Each recipe's steps on the same folds, using every core."""
    jobs = [delayed(_fit)(steps, samples, held, seed) for steps in recipes for held in (None, *folds)]
    slow = any(step.slow for steps in recipes for step in steps)
    results = []
    # The matrices are small: cores are better spent on folds than within a product, and results do not vary with them.
    with threadpool_limits(1), parallel_config(prefer="processes" if slow else "threads"):
        for result in Parallel(n_jobs=-1, return_as="generator")(jobs):
            results.append(result)
            if progress:
                progress(len(results), len(jobs))
    order = np.argsort(np.concatenate([np.flatnonzero(held) for held in folds]))
    validated = []
    for start in range(0, len(results), len(folds) + 1):
        predictor, *parts = results[start : start + len(folds) + 1]
        predicted, novelty, _ = np.vstack(parts)[order].T
        validated.append(Validated(predictor, predicted, novelty))
    return validated


def _fit(steps: Sequence[Estimator], samples: Samples, held: Mask | None, seed: int) -> Predictor | Floats:
    if held is None:
        return Predictor(steps, samples, seed)
    return np.hstack(Predictor(steps, samples[~held], seed).assess(samples.x[held]))
