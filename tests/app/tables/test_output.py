"""`-o`: what a spreadsheet finds in the file, and which files are never replaced."""

import openpyxl
import pytest

from fielddaemon.errors import UserError
from fielddaemon.tables import read_table
from fielddaemon.tables.output import save_table

ROWS = [
    ["sample_id", "note", "plot", "block", "n", "value"],
    ["12", "=1+1", "1.1", "007", "2.50", 0.25],
    ["13", "叶 ü, SEPT2", "1.10", "8", "NA", float("nan")],
]


def test_a_workbook_has_numbers_as_numbers_and_labels_as_text(tmp_path):
    save_table(ROWS, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert list(sheet.values)[1:] == [("12", "=1+1", "1.1", "007", 2.5, 0.25), (*ROWS[2][:4], None, None)]
    assert sheet["B2"].data_type == "s"


@pytest.mark.parametrize("name", ["t.csv", "t.XLSX"])
def test_it_reads_back_and_replaces_only_its_own_kind(tmp_path, name):
    save_table([row[:3] for row in ROWS], path := tmp_path / name)
    save_table(ROWS, path)
    with pytest.raises(UserError, match=r"other columns \(block, n, value\)"):
        save_table([row[:3] for row in ROWS], path)
    assert read_table(path).text("note") == ["=1+1", "叶 ü, SEPT2"]
    assert name != "t.csv" or path.read_bytes().startswith(b"\xef\xbb\xbfsample_id,")
    save_table([row[:3] for row in ROWS], path, overwrite=True)
    assert not read_table(path).has("value")


def test_a_sample_list_is_not_taken_for_an_earlier_table(tmp_path):
    (path := tmp_path / "list.csv").write_text("sample_id,plot\n12,1.1\n")
    with pytest.raises(UserError, match="another kind of table"):
        save_table(ROWS, path)


def test_inputs_and_other_kinds_of_file_are_never_replaced(tmp_path):
    save_table(ROWS, data := tmp_path / "data.csv")
    (link := tmp_path / "link.csv").symlink_to(data)
    for path, inputs, said in [
        (link, [data], "among the data"),
        (data, [tmp_path], "among the data"),
        (tmp_path / "model.onnx", [], ".csv or .xlsx"),
        (tmp_path / "absent" / "t.csv", [], "folder that exists"),
    ]:
        with pytest.raises(UserError, match=said):
            save_table(ROWS[:2], path, inputs, overwrite=True)
    assert len(read_table(data).ids) == 2


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_a_failure_leaves_the_old_table_and_nothing_else(tmp_path, name):
    def interrupted():
        yield from ROWS[:2]
        raise KeyboardInterrupt

    save_table(ROWS, path := tmp_path / name)
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt):
        save_table(interrupted(), path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def test_a_workbook_is_refused_what_it_would_cut_short(tmp_path):
    with pytest.raises(UserError, match="too large for a workbook"):
        save_table([["note"], ["x" * 40_000]], tmp_path / "t.xlsx")
