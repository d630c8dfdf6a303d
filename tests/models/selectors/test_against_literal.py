"""Each search beside its paper's loops, written slowly on scikit-learn and given the same random numbers."""

import numpy as np
import pytest
from scipy import stats

from fielddaemon_models.numerics.folds import held_out_masks, resample_masks
from fielddaemon_models.selectors import CARS, CC, IRIV, UVE, BiPLS, RandomFrog
from tests.models.selectors.literal import coefficient_path, leaves, planted, rmsecv


def folds_of(y, count=3):
    return held_out_masks(np.arange(len(y)), count, 0)


def test_cc_equals_scipy():
    x, y = leaves()
    expected = stats.pearsonr(x, y[:, None])
    selector = CC(threshold=0.3).fit(x, y)
    np.testing.assert_allclose(selector.correlation_, expected.statistic)
    np.testing.assert_allclose(selector.p_values_, expected.pvalue)
    assert selector.get_support().tolist() == ((abs(expected.statistic) > 0.3) & (expected.pvalue < 0.05)).tolist()


def test_cc_keeps_separate_peaks_before_their_shoulders():
    y, noise = np.random.default_rng(0).normal(size=(2, 200, 1))
    nm = np.arange(400.0, 800, 2)
    signal = sum(height * np.exp(-(((nm - centre) / 30) ** 2)) for centre, height in [(450, 3), (600, -1), (720, 2)])
    selector = CC(max_bands=3, wavelengths=nm).fit(y * signal + noise, y[:, 0])
    assert selector.output_grid().tolist() == [450, 600, 720]


@pytest.mark.parametrize("resamples", [30, 120])
def test_uve_equals_pls_with_tiny_noise_appended(resamples):
    x, y = leaves()
    groups, rng = np.arange(len(y)) // 2, np.random.default_rng(0)
    selector = UVE(resamples=resamples).fit(x, y, groups)
    masks = resample_masks(groups, resamples, 0.8, rng)
    wide = np.hstack([x, 1e-8 * rng.random(x.shape)])
    coefficients = np.array([coefficient_path(wide[rows], y[rows], selector.components_)[-1] for rows in masks])
    bands, noise = np.split(coefficients.mean(axis=0) / coefficients.std(axis=0, ddof=1), 2)
    np.testing.assert_allclose(selector.stability_, bands, rtol=1e-5)
    assert selector.cutoff_ == pytest.approx(abs(noise).max(), rel=1e-5)
    assert selector.get_support().tolist() == (abs(bands) > abs(noise).max()).tolist()


def test_cars_equals_the_papers_loop():
    x, y = leaves(step=20)
    rng, count, runs = np.random.default_rng(0), x.shape[1], 12
    bands, seen = np.arange(count), []
    for run, rows in enumerate(resample_masks(np.arange(len(y)), runs, 0.8, rng), 1):
        weights = abs(coefficient_path(x[rows][:, bands], y[rows], 6)[-1])
        ratio = (count / 2) ** (1 / (runs - 1)) * np.exp(-np.log(count / 2) / (runs - 1) * run)
        top = np.argsort(-weights)[: round(ratio * count)]
        bands = bands[top[rng.multinomial(count, weights[top] / weights[top].sum()) > 0]]
        seen.append((rmsecv(x[:, bands], y, folds_of(y), 6), sorted(bands)))
    selector = CARS(runs=runs, components=6, folds=3).fit(x, y)
    np.testing.assert_allclose(selector.errors_, [error for error, _ in seen])
    assert selector.bands_.tolist() == min(seen)[1]


@pytest.mark.parametrize("step", [70, 20])
def test_bipls_equals_the_papers_loop(step):
    x, y = leaves(step=step)

    def scored(parts):
        return rmsecv(x[:, np.concatenate(parts)], y, folds_of(y), 5), np.concatenate(parts).tolist(), parts

    seen = []
    for count in (4, 7):
        seen.append(scored(np.array_split(np.arange(x.shape[1]), count)))
        while len(parts := seen[-1][2]) > 1:
            seen.append(min(scored(parts[:index] + parts[index + 1 :]) for index in range(len(parts))))
    expected = min(each[:2] for each in seen)[1]
    assert BiPLS(intervals=[4, 7], components=5, folds=3).fit(x, y).bands_.tolist() == expected


def test_iriv_equals_the_papers_loop():
    x, y = leaves(step=170)

    def error(bands):
        return rmsecv(x[:, bands], y, folds_of(y), 3)

    halves = np.tile(np.arange(10)[:, None] < 5, x.shape[1])
    matrix, kinds = np.random.default_rng(0).permuted(halves, axis=0), []
    for band in np.eye(x.shape[1], dtype=bool):
        within, without = [error(row | band) for row in matrix], [error(row & ~band) for row in matrix]
        clear = stats.mannwhitneyu(within, without, method="asymptotic").pvalue < 0.05
        helps = np.mean(within) < np.mean(without)
        kinds.append(("strong" if clear else "weak") if helps else ("interfering" if clear else "uninformative"))
    bands = [band for band, kind in enumerate(kinds) if kind in ("strong", "weak")]
    while len(bands) > 1:
        fewer = min(([band for band in bands if band != gone] for gone in bands), key=error)
        if error(fewer) > error(bands):
            break
        bands = fewer
    selector = IRIV(rows=10, rounds=1, components=3, folds=3).fit(x, y)
    assert selector.kinds_.tolist() == kinds
    assert selector.bands_.tolist() == bands


def test_random_frog_visits_bands_as_often_as_the_papers_walk():
    x, y = planted(samples=40, bands=42)
    x, rng = x[:, [7, 23, 41, 0, 1, 2]], np.random.default_rng(0)
    errors, weights = {}, {}
    subset, visits, steps = (0, 1), np.zeros(6), 10_000

    def error(bands):
        return errors.get(bands) or errors.setdefault(bands, rmsecv(x[:, bands], y, folds_of(y), 3))

    for _ in range(steps):
        size = int(np.clip(round(rng.normal(len(subset), 0.3 * len(subset))), 1, 6))
        others = rng.permutation([band for band in range(6) if band not in subset]).tolist()
        pool = tuple(sorted([*subset, *others[: 3 * max(0, size - len(subset))]]))
        if pool not in weights:
            weights[pool] = abs(coefficient_path(x[:, pool], y, 3)[-1])
        proposed = tuple(sorted(np.take(pool, np.argsort(-weights[pool])[:size])))
        if error(proposed) <= error(subset) or rng.random() < 0.1 * error(subset) / error(proposed):
            subset = proposed
        visits[list(subset)] += 1 / steps
    np.testing.assert_allclose(RandomFrog(components=3, folds=3).fit(x, y).visits_, visits, atol=0.06)
