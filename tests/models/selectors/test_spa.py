import numpy as np
import pytest

from fielddaemon_models.numerics.folds import held_out_masks
from fielddaemon_models.selectors import SPA
from tests.models.leaves import coarse_tobacco


def literal_spa(x, y, most, folds):
    """The paper's loops: project, then refit a regression for every start, length and fold."""
    scored = []
    for start in range(x.shape[1]):
        chain, projected = [start], x - x.mean(axis=0)
        while len(chain) <= most:
            design = np.column_stack([np.ones(len(y)), x[:, chain]])
            errors = [design[held] @ np.linalg.lstsq(design[~held], y[~held])[0] - y[held] for held in folds]
            scored.append((np.sum(np.concatenate(errors) ** 2), sorted(chain)))
            last = projected[:, chain[-1]]
            projected = projected - np.outer(last, last @ projected) / (last @ last)
            chain.append(int(np.argmax(np.linalg.norm(projected, axis=0))))
    return min(scored)[1]


@pytest.mark.parametrize("grouped", [False, True])
def test_equals_the_literal_algorithm(grouped):
    leaves = coarse_tobacco(70)
    x, y = leaves.x[::3], leaves.y[::3]
    groups = np.arange(len(y)) // 3 if grouped else None
    folds = held_out_masks(groups, 5, 0) if grouped else np.eye(len(y), dtype=bool)
    assert SPA(max_bands=7).fit(x, y, groups).bands_.tolist() == literal_spa(x, y, 7, folds)


def test_copied_and_constant_bands_are_never_chosen():
    x = np.random.default_rng(0).normal(size=(40, 3))
    y = x @ [1, 2, 3]
    bands = SPA().fit(np.column_stack([np.ones(40), x, x]), y).bands_
    assert sorted((bands - 1) % 3) == [0, 1, 2]
    assert 0 not in bands
