"""Which rows `train` learns from, and which it keeps together."""

import numpy as np
import pytest

from fielddaemon.errors import UserError
from fielddaemon.tables import ReadingOptions
from fielddaemon.training.samples import read_training_set
from tests.app.tables.saved import NM, SPECTRA, save

LEAVES = np.repeat(np.arange(12), 3)


def table(path, seed=0, **columns):
    spectra = np.random.default_rng(seed).uniform(0.8, 1.2, (len(LEAVES), 1)) * SPECTRA[0]
    cells = zip(*columns.values(), LEAVES / 7, *spectra.T, strict=True)
    return [save(path, [[*columns, "N", *NM], *cells])]


@pytest.mark.parametrize(
    "columns",
    [
        {"Pflanze": [f"p{leaf}" for leaf in LEAVES]},
        {"nr": LEAVES + 1},
        {"site": ["north", "south"] * 18, "tag": [f"{leaf:03}" for leaf in LEAVES]},
        {"file": [f"scan{row}.asd" for row in range(36)], "leaf": LEAVES},
    ],
)
def test_repeats_stay_together_whatever_their_column_is_called(tmp_path, columns):
    samples = read_training_set(table(tmp_path / "a.csv", **columns), ReadingOptions(), "N").samples
    assert samples.units.tolist() == LEAVES.tolist()


@pytest.mark.parametrize("columns", [{"sample_id": ["a", "b"] + ["", "NA"] * 17}, {"site": ["north", "south"] * 18}])
def test_blank_ids_and_treatments_merge_nothing(tmp_path, columns):
    samples = read_training_set(table(tmp_path / "a.csv", **columns), ReadingOptions(), "N").samples
    assert samples.units.tolist() == list(range(36))


def test_a_test_set_without_ids_is_apart(tmp_path):
    chosen = read_training_set(table(tmp_path / "a.csv"), ReadingOptions(), "N", test=table(tmp_path / "b.csv", 1))
    assert chosen.test.tolist() == [False] * 36 + [True] * 36
    assert len(set(chosen.samples.repeats)) == 72


def test_panel_calibration(tmp_path):
    def calibrated(cells):
        return read_training_set(table(tmp_path / "a", panel_calibrated=cells), ReadingOptions(), "N").panel_calibrated

    assert calibrated(["true", "TRUE"] * 18)
    assert not calibrated(["false", ""] * 18)
    with pytest.raises(UserError, match="Only some spectra"):
        calibrated(["true", "false"] * 18)
