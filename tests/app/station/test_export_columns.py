"""What an export says about where its numbers came from."""

import openpyxl

from tests.app.station.rig import export
from tests.support import succeeds


def test_an_export_names_instrument_scans_and_units_and_can_leave_the_spectra_out(bench):
    bench.start(models=["starter:n_pct"], spectrometer="scans = 7")
    bench.measure(sample_id="007")
    serial = bench.status.spectrometer.serial_number
    assert bench("unload", name="n_pct").ok  # the unit is in the journal
    (whole,) = export(bench.config)
    assert (whole["instrument_serial"], whole["scan_count"], whole["unit_n_pct"]) == (serial, "7", "%")
    assert export(bench.config, "--no-spectra") == [{name: whole[name] for name in whole if not name.isdecimal()}]

    path = bench.folder / "day.xlsx"
    succeeds("export", "--config", bench.config, "--no-spectra", "--model", "starter:lma_g_m2", "-o", path)
    row = dict(zip(*openpyxl.load_workbook(path).active.values, strict=True))
    assert (row["sample_id"], row["scan_count"], "550" in row) == ("007", 7, False)
    assert (row["pred_lma_g_m2"] > 0, row["unit_lma_g_m2"][0]) == (True, "g")
