"""What only the journal can tell `summary`."""

import pytest

import fielddaemon as fd


def test_a_running_stations_day(bench):
    (bench.folder / "list.csv").write_text("sample_id,plot\na1,A\na2,A\nb1,B\nc1,C\n")
    bench.start('[measuring]\nsample_list = "list.csv"\n', models=["starter:spad"])
    with pytest.raises(fd.UserError, match="no samples"):
        fd.summary(bench.config)
    bench.measure("glint")
    values = [bench.measure()["pred_spad"]]
    bench.measure()
    assert bench("undo").ok
    values.append(bench.measure()["pred_spad"])
    assert bench("meter", value=40).ok
    assert bench("skip").ok
    bench.simulator.show("panel")
    bench.simulator.conditions.light = 0.9
    drift = bench("check").message["drift_pct"]

    table = fd.summary([bench.config, bench.folder])  # the same samples count once
    (row,) = table.to_pandas().itertuples()
    assert (row.plot, row.n, row.pred_spad_mean, row.meter_value_mean) == ("A", 2, pytest.approx(sum(values) / 2), 40)
    found = {each.subject: each.text for each in table.findings}
    assert found["Missing"] == "2 listed samples not measured: b1 (skipped), c1. Nothing at all of plot B, C."
    assert found["Rejections"] == "1 saturated. Each was measured again."
    assert found["Panel drift"].startswith(f"{drift:+.1f}% at")
    assert f"minus the meter is {values[1] - 40:+.3g}" in found["Meter"]
    assert "Wavelength (nm)" in table.report
