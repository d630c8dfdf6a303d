"""`summary`, against pandas and against faults that are planted in a field."""

import base64
import io
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import fielddaemon as fd
from tests.support import refusal, succeeds


def field(plots=12, leaves=4, seed=0):
    random = np.random.default_rng(seed)
    plot = np.repeat(np.arange(plots), leaves)
    spad = random.normal(45, 6, plots)[plot] + random.normal(0, 1.5, len(plot))
    return pd.DataFrame(
        {
            "sample_id": [f"L{n}" for n in range(len(plot))],
            "pred_spad": spad,
            "pred_spad_low": spad - 4,
            "pred_spad_high": spad + 4,
            "flags": "",
            "meter_value": (spad + random.normal(0, 1, len(plot))).round(1),
            "plot": plot + 1,
            "genotype": np.array(["AA", "Aa"])[plot % 2],
            "row": plot // 4 + 1,
            "column": plot % 4 + 1,
            "block": plot // 6,
            "seq": np.arange(len(plot)),
        }
    )


def to_check(table):
    return {each.subject: each.text for each in table.findings if each.verdict == "check"}


def saved_numbers(table, name):
    (content,) = re.findall(rf'download="{name}.csv" href="data:text/csv;base64,(.*?)"', table.report)
    return pd.read_csv(io.BytesIO(base64.b64decode(content)))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("by", [["plot"], ["genotype", "block"]])
def test_the_figures_are_those_of_pandas(seed, by):
    leaves = field(seed=seed).sample(frac=0.8, random_state=seed)
    leaves.loc[leaves.sample(frac=0.5, random_state=seed).index, "meter_value"] = np.nan
    got, groups = fd.summary(leaves, by).to_pandas(), leaves.groupby(by)
    figures = [f"{name}_{each}" for name in ("pred_spad", "meter_value") for each in ("mean", "sd")]
    assert list(got) == [*by, "n", *figures, "pred_spad_n", "meter_value_n"]
    assert got.set_index(by).n.to_dict() == groups.size().to_dict()
    np.testing.assert_allclose(got[figures], groups[["pred_spad", "meter_value"]].agg(["mean", "std"]))
    assert list(got.meter_value_n) == list(groups.meter_value.count())


def test_rejected_withdrawn_and_doubted_rows_stay_out_of_the_means():
    leaves = field(1, 5).assign(accepted=[False, True, True, True, True], withdrawn=[False, True, False, False, False])
    leaves = leaves.assign(flags=["saturated", "", "", "unusual", ""], flags_data=["", "", "partly_covered", "", ""])
    (row,) = (table := fd.summary(leaves)).to_pandas().itertuples()
    assert (row.n, row.pred_spad_mean) == (3, pytest.approx(leaves.pred_spad[3:].mean()))
    assert row.meter_value_mean == pytest.approx(leaves.meter_value[2:].mean())
    assert to_check(table)["Rejections"] == "1 saturated. Not measured again: L0."
    assert "L2 (partly_covered)" in to_check(table)["Doubted spectra"]
    assert fd.summary(leaves, keep_doubted=True).to_pandas().pred_spad_n[0] == 3


def test_a_sound_field_raises_nothing_and_each_planted_fault_is_named():
    plan = field(24)
    assert to_check(fd.summary(plan, sample_list=plan)) == {}
    leaves = plan[plan["plot"] != 7].copy()
    leaves.loc[1, "sample_id"] = "L0"
    leaves["meter_value"] += 6
    leaves.loc[9, "meter_value"] /= 10
    found = to_check(table := fd.summary(leaves, "plot", sample_list=plan))
    assert list(found) == ["Missing", "Repeated IDs", "Outliers", "Meter"]
    assert found["Missing"].endswith("L1, L24, L25, L26, L27. Nothing at all of plot 7.")
    assert "L0 (2 times)" in found["Repeated IDs"]
    assert re.findall(r"L\d+", found["Outliers"]) == ["L9"]
    cells = saved_numbers(table, "map-of-pred_spad").set_index(["row", "column"]).iloc[:, 0]
    assert np.isnan(cells.pop((2, 3)))
    np.testing.assert_allclose(cells, leaves.groupby(["row", "column"]).pred_spad.mean())


def test_an_offset_from_the_meter_is_named_however_wide_the_interval():
    leaves = field().assign(pred_spad_low=0, pred_spad_high=100)
    assert list(to_check(fd.summary(leaves.assign(meter_value=leaves.meter_value + 3)))) == ["Meter"]


def test_unlike_things_are_not_averaged_in_silence():
    leaves = field(2, 2).assign(time=["2027-06-01T12:00", "2027-06-08T12:00"] * 2, meter_unit=["SPAD", "CCI"] * 2)
    table = fd.summary(leaves.assign(model_spad=list("aabb"), height=["1.5", "2", "3", "4,x"]), "plot")
    assert {"Days", "Models", "Columns"} == set(to_check(table))
    assert list(table.to_pandas()) == ["plot", "n", "pred_spad_mean", "pred_spad_sd", "pred_spad_n"]
    assert list(fd.summary(leaves, "plot,date").to_pandas().n) == [1] * 4
    one_day = fd.summary(leaves, date="2027-06-08").to_pandas()
    assert list(one_day.meter_value_mean) == list(leaves.meter_value[1::2])
    with pytest.raises(fd.UserError, match="no samples of 2027-06-02"):
        fd.summary(leaves, date="2027-06-02")


def test_numbered_plots_are_no_wavelengths_and_a_sowing_date_is_not_the_day():
    plots = pd.DataFrame({"plot": range(401, 461), "height": np.linspace(0.2, 0.9, 60), "Date": "2027-03-01"})
    got = fd.summary(plots.assign(time="2027-06-01T12:00"), date="2027-06-01").to_pandas()
    np.testing.assert_allclose(got[["plot", "height_mean"]], plots[["plot", "height"]])


def test_a_map_by_gps_is_in_metres_even_across_the_date_line():
    leaves = field(1, 3).drop(columns="row").assign(latitude=[60, 60.001, None], longitude=[179.9995, -179.9995, 0])
    places = saved_numbers(fd.summary(leaves), "map-of-pred_spad")
    np.testing.assert_allclose(places[["East (m)", "North (m)"]], [[0, 0], [55.8, 111.4]], rtol=0.01)


def test_the_command_writes_table_and_report_and_harms_nothing(tmp_path):
    hostile = "=<script>x</script>"
    field().replace({"genotype": {"AA": hostile}}).to_csv(tmp_path / "day.csv", index=False)
    printed = succeeds("summary", "day.csv", "--by", "genotype", cwd=tmp_path).stdout
    assert printed.splitlines()[1].startswith(f"'{hostile},24,")
    report = (tmp_path / "summary.html").read_text(encoding="utf-8")
    assert (hostile in report, hostile in unescape(report)) == (False, True)
    (tmp_path / "mine.html").write_text("my own page")
    assert "would be overwritten" in refusal("summary", "day.csv", "-o", "mine.csv", cwd=tmp_path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["day.csv", "mine.html", "summary.html"]
