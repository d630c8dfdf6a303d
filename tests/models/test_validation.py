"""The figures in a model file must be what new samples will show."""

import dataclasses

import numpy as np
import pytest
from sklearn import metrics

from fielddaemon_models.chain import Chain
from fielddaemon_models.errors import ModelError
from fielddaemon_models.recipes import Recipe
from fielddaemon_models.safeguards.interval import Interval
from fielddaemon_models.samples import Samples
from fielddaemon_models.samples.scores import scores
from fielddaemon_models.training import train
from fielddaemon_models.training.validation import outer_folds
from tests.models.leaves import coarse_tobacco, opened, rms


def trained(samples, recipe="default", **options):
    return train(samples, Recipe.load(recipe), target="y", **options)


def shuffled(samples, seed=0):
    return dataclasses.replace(samples, y=np.random.default_rng(seed).permutation(samples.y))


def scanned_thrice(samples, noise):
    x = np.repeat(samples.x, 3, axis=0)
    x = x + np.random.default_rng(0).normal(0, noise, x.shape)
    return Samples(x, np.repeat(samples.y, 3), np.repeat(samples.ids, 3).tolist(), samples.wavelengths)


@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_target_has_no_skill_and_says_so_in_every_prediction(seed):
    leaves = shuffled(coarse_tobacco(), seed)
    model = opened(trained(leaves).file)
    assert model.info.validation.r2 < 0.05
    assert all("no_skill" in flags for flags in model.predict(leaves.x, leaves.wavelengths).flags)


@pytest.mark.parametrize("tie", ["ids", "groups", "copies"])
def test_repeats_cannot_vouch_for_each_other(tie):
    leaves = scanned_thrice(shuffled(coarse_tobacco()[np.arange(131) < 50]), 0 if tie == "copies" else 1e-5)
    renamed = [f"scan{row}" for row in range(150)]
    if tie != "ids":
        leaves = dataclasses.replace(leaves, ids=renamed, groups=leaves.ids if tie == "groups" else None)
    assert not trained(leaves).info.has_skill


def test_repeats_that_nothing_ties_together_do_flatter_a_model():
    leaves = scanned_thrice(shuffled(coarse_tobacco()[np.arange(131) < 50]), 1e-5)
    assert trained(dataclasses.replace(leaves, ids=[""] * 150)).info.validation.r2 > 0.5


def test_the_figures_are_those_of_refitting_the_recipe_without_each_fold():
    leaves = coarse_tobacco()
    predicted = np.empty(len(leaves.y))
    for held in outer_folds(leaves, 0):
        chain = Chain(steps=Recipe.load("spa-kelm").build(), wavelengths=leaves.wavelengths)
        predicted[held] = chain.fit(leaves.x[~held], leaves.y[~held]).predict(leaves.x[held])
    assert trained(leaves, "spa-kelm").info.validation.rmse == pytest.approx(rms(predicted - leaves.y))


def test_the_test_set_changes_nothing_but_its_own_score():
    leaves, test = coarse_tobacco(), np.arange(131) % 4 == 0
    with_test, without = trained(leaves, test=test), trained(leaves[~test])
    assert with_test.info.model_dump(exclude={"test"}) == without.info.model_dump(exclude={"test"})
    value = opened(without.file).predict(leaves.x[test], leaves.wavelengths).value
    assert with_test.info.test.rmse == pytest.approx(rms(value - leaves.y[test]))


def test_the_same_seed_gives_the_same_file_and_another_gives_other_folds():
    first, again, other = (trained(coarse_tobacco(), seed=seed) for seed in (3, 3, 4))
    assert first.file == again.file
    assert first.info.validation != other.info.validation


def test_scores_equal_scikit_learns():
    measured, predicted = np.random.default_rng(0).uniform(1, 5, (2, 40))
    ours = scores(measured, predicted)
    assert ours.r2 == pytest.approx(metrics.r2_score(measured, predicted))
    assert ours.rmse == pytest.approx(metrics.root_mean_squared_error(measured, predicted))
    assert ours.mae == pytest.approx(metrics.mean_absolute_error(measured, predicted))
    assert ours.mape == pytest.approx(100 * metrics.mean_absolute_percentage_error(measured, predicted))


@pytest.mark.parametrize(("count", "scans"), [(12, 1), (12, 4), (100, 1)])
def test_the_ranges_of_the_scores_hold_the_truth_19_times_in_20(count, scans):
    random, units, held = np.random.default_rng(0), np.repeat(np.arange(count), scans), []
    for _ in range(500):
        measured, errors = random.normal(0, [[2], [1]], (2, count))[:, units]
        found = scores(measured, measured + errors, units)
        held.append([found.r2_range[0] < 0.75 < found.r2_range[1], found.rmse_range[0] < 1 < found.rmse_range[1]])
    assert np.all((np.mean(held, axis=0) > 0.92) & (np.mean(held, axis=0) < 0.99))


def test_the_interval_covers_low_and_high_values_alike_when_errors_grow_with_the_value():
    random = np.random.default_rng(0)
    predicted, novelty = random.uniform(2, 10, 8000), random.uniform(0.5, 1.5, 8000)
    measured = predicted * (1 + 0.1 * random.normal(size=8000))
    interval = Interval(measured[:2000], predicted[:2000], novelty[:2000], np.zeros(2000), 2000)
    inside = (np.abs(measured - predicted) <= interval.half_width(predicted, novelty, 0))[2000:]
    for half in (predicted[2000:] < 6, predicted[2000:] >= 6):
        assert 0.93 < inside[half].mean() < 0.97


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"ids": [str(row % 9) for row in range(131)]}, "only 9 distinct samples"),
        ({"y": np.full(131, 2.5)}, "target is 2.5"),
        ({"groups": [str(row % 2) for row in range(131)]}, "2 separate groups"),
    ],
)
def test_data_that_cannot_be_validated_are_refused(change, cause):
    with pytest.raises(ModelError, match=cause):
        trained(dataclasses.replace(coarse_tobacco(), **change))


def test_a_sample_on_both_sides_of_the_test_split_is_refused():
    with pytest.raises(ModelError, match="tob001 is in both"):
        trained(scanned_thrice(coarse_tobacco(), 1e-5), test=np.arange(393) % 12 == 0)
