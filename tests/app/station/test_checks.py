"""The checks against real panels and leaves, not the simulator's."""

import numpy as np
import pytest

from fielddaemon.station.procedure.checks import check_sample, doubts
from fielddaemon.station.procedure.readings import Curve
from fielddaemon.station.procedure.white import SteadyLamp, check_reference
from fielddaemon.tables import read_spectra
from tests.app.station.optics import CROPS, LAMPS, NM, SUNS, real_white, reference
from tests.support import DATASETS

FILES = LAMPS + SUNS


def as_white(signal, check=check_reference, index=1):
    fault = check(reference(signal, index=index))
    return fault and fault.flag


@pytest.fixture(scope="module")
def leaves():
    tables = [read_spectra([DATASETS / f"{name}.csv.gz"]) for name in CROPS]
    return [np.interp(NM, table.wavelengths, row) for table in tables for row in table.reflectance]


@pytest.mark.parametrize("name", FILES)
def test_a_real_panel_is_accepted_and_no_leaf_in_its_light_is(name, leaves):
    white = real_white(name)
    assert as_white(white) is None
    assert as_white(white / 100) == "too_little_light"
    assert {as_white(white * leaf * 2) for leaf in leaves} == {"not_a_panel"}


def test_a_leaf_without_chlorophyll_is_no_panel_either(leaves):
    yellow = np.where(NM < 780, leaves[0][780 - 350], leaves[0])
    assert as_white(real_white(FILES[0]) * yellow * 2) == "not_a_panel"


@pytest.mark.parametrize("name", [*CROPS, "rice_spad_pigments", "cassava_root_carotenoids"])
def test_no_real_sample_is_rejected(name):
    table = read_spectra([DATASETS / f"{name}.csv.gz"])
    for share in 1, 0.5:  # a half-covered clip is kept, and flagged
        assert {check_sample(Curve(table.wavelengths, row * share)) for row in table.reflectance} == {None}


@pytest.mark.parametrize(
    ("level", "flag"),
    [
        (1.03, "panel"),
        (0.85, "panel"),
        (1.5, "too_bright"),
        (0.06, "empty_clip"),
        (0.01, "empty_clip"),
        (0, "too_little_light"),
        (np.nan, "too_little_light"),
    ],
)
def test_what_is_no_sample_is_rejected(level, flag):
    assert check_sample(Curve(NM, np.full(len(NM), level))).flag == flag


@pytest.mark.parametrize("name", [*CROPS, "rice_spad_pigments"])
def test_no_real_leaf_is_flagged_or_fails_as_a_canopy(name):
    table = read_spectra([DATASETS / f"{name}.csv.gz"])
    for curve in (Curve(table.wavelengths, row) for row in table.reflectance):
        assert doubts(curve, (1000, 1800, 1830), "leaf") == []
        assert check_sample(curve, "canopy") is None


@pytest.mark.parametrize(
    ("level", "leaf", "canopy", "other"),
    [(0.06, "empty_clip", None, None), (0.6, None, "panel", None), (0.95, "panel", "panel", None)],
)
def test_the_checks_follow_the_subject(level, leaf, canopy, other):
    faults = [check_sample(Curve(NM, np.full(len(NM), level)), subject) for subject in ("leaf", "canopy", "other")]
    assert [fault and fault.flag for fault in faults] == [leaf, canopy, other]


@pytest.mark.parametrize("name", FILES)
def test_under_a_lamp_a_white_must_resemble_the_last(name, leaves):
    white, check = real_white(name), SteadyLamp().check
    assert as_white(white, check) is as_white(white * 0.8, check) is as_white(white, check, index=2) is None
    for leaf in leaves[::20]:
        assert as_white(white, check) is None
        assert as_white(white * (0.8 + 0.2 * leaf), check) == "not_a_panel"
    assert as_white(white, check, index=5) == "too_little_light"  # a clip's black backing


def test_a_lamp_that_is_weak_in_the_infrared_will_do(leaves):
    lamp = 40000 * np.exp(-(((NM - 800) / 400) ** 2)) + 300
    assert (as_white(lamp), as_white(lamp * leaves[0])) == (None, "not_a_panel")


def test_leaves_against_a_half_filled_white_are_rejected(leaves):
    assert check_sample(Curve(NM, leaves[0] / 0.52)).flag == "too_bright"
