"""Half a leaf and stacked leaves, on the real leaves of every study."""

import numpy as np
import pytest

from fielddaemon.station.procedure.checks import ADVICE, doubts
from fielddaemon.station.procedure.placement import LeafLevels
from fielddaemon.station.procedure.readings import Curve
from fielddaemon.tables import read_spectra
from tests.app.station.optics import CROPS, flagged, part_of, scattering_stack, simple_stack, studies
from tests.support import DATASETS


@pytest.fixture(scope="module")
def leaves():
    return [leaf for study in studies().values() for leaf in study]


@pytest.fixture(scope="module")
def tobacco_leaves():
    return studies()[CROPS[0]]


def test_no_real_leaf_is_doubted_alone_or_after_the_others_of_its_study():
    for name, study in studies().items():
        earlier = []
        for leaf in study:
            assert doubts(leaf, (), "leaf", earlier) == [], name
            earlier.append(LeafLevels.of(leaf))


@pytest.mark.parametrize(("share", "backing", "rate"), [(0.4, 0.03, 0.99), (0.5, 0, 0.95), (0.5, 0.03, 0.9)])
def test_part_of_a_leaf_is_doubted(leaves, share, backing, rate):
    assert np.mean(flagged(leaves[::3], "partly_covered", lambda leaf: part_of(leaf, share, backing))) > rate


def test_earlier_leaves_show_up_half_of_a_bright_one(tobacco_leaves):
    bright = [Curve(leaf.wavelengths, 1.3 * leaf.values) for leaf in tobacco_leaves[:9]]
    half = part_of(bright.pop(), 0.5)
    earlier = [LeafLevels.of(leaf) for leaf in bright]
    assert (doubts(half, (), "leaf", earlier[:7]), doubts(half, (), "leaf", earlier)) == ([], ["partly_covered"])


@pytest.mark.parametrize(("stack", "alone", "in_session"), [(simple_stack, 0.07, 0.25), (scattering_stack, 0.15, 0.5)])
def test_stacks_are_doubted_more_often_in_a_session(leaves, stack, alone, in_session):
    assert np.mean(flagged(leaves[::5], "stacked_leaves", stack)) > alone
    found = [flagged(studies()[name], "stacked_leaves", stack, in_session=True) for name in CROPS]
    assert np.mean(np.concatenate(found)) > in_session


def test_a_real_white_backing_is_doubted():
    table = read_spectra([DATASETS / "other-studies" / "tobacco_white_backing.csv.gz"])
    assert all(flagged([Curve(table.wavelengths, row) for row in table.reflectance], "stacked_leaves"))


def test_only_leaves_are_judged_and_each_doubt_has_advice(tobacco_leaves):
    nm, values = half = part_of(tobacco_leaves[0], 0.5)
    assert doubts(half, (), "canopy") == doubts(half, (), "other") == []
    noisy = Curve(nm, values + np.random.default_rng(0).normal(0, 0.004, len(nm)))
    assert doubts(noisy, (), "leaf") == ["partly_covered", "noisy"]
    assert {"partly_covered", "stacked_leaves", "noisy", "splice_step"} == set(ADVICE)


@pytest.mark.parametrize("step", [1, 5])
def test_noise_counts_alike_on_any_grid(tobacco_leaves, step):
    nm, values = (each[::step] for each in tobacco_leaves[0])
    noise = np.random.default_rng(0).normal(0, 1, len(nm))
    assert [doubts(Curve(nm, values + size * noise), (), "leaf") for size in (0.0007, 0.003)] == [[], ["noisy"]]


@pytest.mark.parametrize(("low", "high"), [(350, 700), (1100, 2500), (350, 1000), (760, 2500)])
def test_a_short_range_raises_no_doubt(tobacco_leaves, low, high):
    nm = tobacco_leaves[0].wavelengths
    kept = (nm >= low) & (nm <= high)
    short = [Curve(nm[kept], leaf.values[kept]) for leaf in tobacco_leaves[:12]]
    assert doubts(short[-1], (), "leaf", [LeafLevels.of(leaf) for leaf in short[:-1]]) == []
