import numpy as np
import pytest
from astartes import train_test_split
from hypothesis import given, settings
from hypothesis import strategies as st

from fielddaemon_models.errors import ModelError
from fielddaemon_models.sampling import SPLITS
from tests.models.leaves import coarse_tobacco


@pytest.mark.filterwarnings("ignore:Actual train/test split")
@pytest.mark.parametrize("name", ["kennard-stone", "spxy"])
def test_equals_astartes(name):
    x, y = coarse_tobacco().x[:120], coarse_tobacco().y[:120]
    *_, test = train_test_split(x, y, train_size=0.75, sampler=name.replace("-", "_"), return_indices=True)
    assert np.flatnonzero(SPLITS[name](x, y, None, 0.25, 0)).tolist() == sorted(test)


def test_equal_interval_holds_out_the_middle_of_every_three():
    y = np.random.default_rng(0).permutation(69).astype(float)
    assert sorted(y[SPLITS["equal-interval"](y[:, None], y, None, 1 / 3, 0)]) == list(range(1, 69, 3))


def test_the_seed_decides_a_random_split():
    y = np.arange(40.0)
    first, again, other = (SPLITS["random"](y[:, None], y, None, 0.25, seed).tolist() for seed in (1, 1, 2))
    assert first == again != other
    assert sum(first) == 10


@pytest.mark.parametrize("name", SPLITS)
@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from("abcdefgh"), min_size=2).filter(lambda g: len(set(g)) > 1), st.floats(0.01, 0.99))
def test_no_group_is_divided_and_no_side_is_empty(name, groups, share):
    x = np.random.default_rng(0).integers(2, size=(len(groups), 2)).astype(float)
    test, groups = SPLITS[name](x, x[:, 0], groups, share, 0), np.array(groups)
    assert 0 < test.sum() < len(test)
    assert not set(groups[test]) & set(groups[~test])


@pytest.mark.parametrize("name", SPLITS)
@pytest.mark.parametrize(("groups", "share", "cause"), [(None, 25, "between 0 and 1"), ([7] * 4, 0.5, "two separate")])
def test_an_impossible_split_is_refused(name, groups, share, cause):
    with pytest.raises(ModelError, match=cause):
        SPLITS[name](np.eye(4), np.arange(4.0), groups, share, 0)
