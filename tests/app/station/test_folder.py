"""The watched folder, with real instrument files."""

import json
import os
import shutil

import numpy as np
import pytest

from fielddaemon.station.inputs import folder
from fielddaemon_drivers.files import read_file
from tests.app.station.rig import until
from tests.support import SHARED

FILES = SHARED / "instrument-files"
LEAF, MAPLE = FILES / "asd/PM01_TIAM_B_LC_REFL00005.asd", FILES / "sig/ACPL_D2_P1_T_1_000.sig"
GRAPE = FILES / "sed/cvars_grape_leaf1_lc_rg_01236.sed"


@pytest.fixture
def inbox(bench):
    (path := bench.folder / "in").mkdir()
    return path


def watch(bench, more=""):
    config = bench.folder / "station.toml"
    config.write_text(f'station = "a"\nstate_dir = "."\n[folder]\npath = "in"\nsettle_seconds = 0.1\n{more}')
    return bench.launch(config)


def results(bench, count):
    until(lambda: bench.status.results >= count)
    return [json.loads(entry.message) for entry in bench.station.journal.entries("measurement")]


def test_each_file_is_taken_once_and_left_as_it_is(bench, inbox):
    leaf = shutil.copy(LEAF, inbox / "leaf.asd")
    (inbox / "photo.jpg").write_bytes(b"\xff\xd8\xff" * 999)
    before = leaf.stat().st_mtime_ns
    results(watch(bench), 1)
    assert (leaf.stat().st_mtime_ns, leaf.read_bytes()) == (before, LEAF.read_bytes())
    bench.close()
    leaf.rename(inbox / "renamed.asd")
    (inbox / "day 2").mkdir()
    shutil.copy(MAPLE, inbox / "day 2" / os.fsdecode(b"\xe9rable.sig"))
    _, maple = results(watch(bench), 2)
    assert (maple["file"], "latitude" in maple) == ("day 2/?rable.sig", True)
    shutil.copy(GRAPE, inbox / "day 2" / "grape.sed")
    assert [each["sample_id"] for each in results(bench, 3)] == ["leaf", "?rable", "grape"]
    assert bench("meter", value=40).message["sample_id"] == "grape"

    expected = json.loads((FILES / "expected.json").read_text())
    reflectance = expected[f"asd/{LEAF.name}"]["reflectance"]
    assert {nm: bench.rows()[0][nm] for nm in reflectance} == pytest.approx(reflectance, abs=1e-6)


@pytest.mark.parametrize("file", [LEAF, GRAPE, MAPLE], ids=lambda file: file.suffix)
def test_a_file_whose_writer_stalls_is_not_accepted_until_it_is_whole(bench, inbox, file, monkeypatch):
    monkeypatch.setattr(folder, "SWEEP_S", 0)
    monkeypatch.setattr(folder, "SWEEP_SHARE", 1)
    content = file.read_bytes()
    with (inbox / file.name).open("wb", buffering=0) as writer:
        writer.write(content[: (cut := content.index(b"\n", len(content) // 2) + 1)])
        assert results(watch(bench, 'ids = "station"'), 1)[0]["flags"] == "damaged_file"
        writer.write(content[cut:])
    assert [each["accepted"] for each in results(bench, 2)] == [False, True]
    assert bench.column("sample_id") == ["a-1"]


def test_a_meter_reading_does_not_overtake_its_file(bench, inbox):
    shutil.copy(LEAF, inbox)
    results(watch(bench), 1)
    (inbox / "next.asd").write_bytes(LEAF.read_bytes()[:999])
    assert not bench("meter", value=40).ok
    assert bench.column("meter_value") == [None]


def test_radiance_is_rejected_by_name_and_a_lost_folder_is_reported(bench, inbox):
    inbox.rmdir()
    watch(bench)
    assert "Cannot watch" in until(lambda: bench.status.folder.problem)
    inbox.mkdir()
    shutil.copy(FILES / "asd/v7sample00000.asd", inbox)
    (result,) = results(bench, 1)
    assert (result["flags"], "v7sample00000.asd holds radiance" in result["reason"]) == ("no_reflectance", True)
    assert bench.status.folder.connected


def test_an_export_from_several_instruments_has_no_holes(bench, inbox):
    for file in (LEAF, MAPLE):
        shutil.copy(file, inbox)
    results(watch(bench), 2)
    for row in bench.rows():
        spectrum = read_file(next(inbox.glob(f"{row['sample_id']}.*")))
        bands = np.array([(float(name), value) for name, value in row.items() if name[0].isdigit()])
        nm, exported = bands[(bands[:, 0] > 450) & (bands[:, 0] < 2300)].T
        np.testing.assert_allclose(exported, np.interp(nm, spectrum.wavelengths, spectrum.reflectance), atol=0.005)
