"""A failing card: one random sector, page, bit or truncation at a time, in each of the journal's files."""

import json
import random
import re
import shutil
from collections import Counter
from contextlib import closing

import pytest

from fielddaemon.cli.station import export
from fielddaemon.errors import UserError
from fielddaemon.station.journal import upkeep
from fielddaemon.station.journal.checking import open_checked
from tests.app.station.rig import Bench, until, write_config
from tests.soak.promise import SEED, length

LEAVES = 24
FILES = "journal.sqlite", "journal.sqlite-wal", "journal.sqlite-spare"


def exported(config):
    """Each row by its sample ID, and the complaint if there is one."""
    complaint = ""
    try:
        export(config, output=config.with_name("out.csv"))
    except UserError as error:
        complaint = str(error)
    header, *lines = config.with_name("out.csv").read_text(encoding="utf-8-sig").splitlines()
    config.with_name("out.csv").unlink()
    names = [*header.partition(",350,")[0].split(","), "spectrum"]
    cells = (zip(names, line.split(",", len(names) - 1), strict=True) for line in lines)
    rows = ({name: cell for name, cell in row if cell} for row in cells)
    return {row["sample_id"]: row for row in rows}, complaint


@pytest.fixture
def day(tmp_path, simulator, monkeypatch):
    """A day with a list, readings and corrections: its files after a kill and after a stop, and its last status."""
    (folder := tmp_path / "day").mkdir()
    (folder / "list.csv").write_text("sample_id,plot\n" + "".join(f"leaf{n:03},p{n % 7}\n" for n in range(LEAVES + 9)))
    with monkeypatch.context() as patch, closing(Bench(folder, simulator)) as bench:
        patch.setattr(upkeep, "CHECKPOINT_AFTER_S", 3600)
        assert bench.start()("list", path=str(folder / "list.csv")).ok
        for number in range(LEAVES):
            if number % 20 == 19:
                bench.reference()
            if number in (LEAVES // 2, LEAVES - 6):  # which leaves the WAL with new frames, and old ones behind them
                bench.station.journal.checkpoint()
            assert bench.measure()["accepted"]
            for value in (30 + number, 31 + number, 32 + number)[: number % 4]:
                assert bench("meter", value=value).ok
            if number % 8 == 7:
                assert bench("undo", meter=number % 16 == 7).ok
        files, status = {"killed": {name: (folder / name).read_bytes() for name in FILES}}, bench.status
        events = bench.station.journal.last_seq("event")
    files["stopped"] = {name: (folder / name).read_bytes() for name in FILES if (folder / name).exists()}
    return files, exported(bench.config)[0], status, events


def spoiled(content, kind, chance):
    content = bytearray(content)
    if kind == "bit":
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    elif kind == "truncation":
        del content[chance.randrange(len(content)) :]
    else:
        size = 512 if kind == "sector" else 4096
        at = chance.randrange(0, len(content), size)
        size = min(size, len(content) - at)
        content[at : at + size] = chance.choice([bytes(size), b"\xff" * size, chance.randbytes(size)])
    return bytes(content)


def survive(folder, simulator, files, day):
    """Export, run a station and export again. Gives the lost samples, and whether damage was reported."""
    _, truth, status, events = day
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    config = write_config(folder, simulator.port, state_dir=".")
    rows, complaint = exported(config)
    lost = truth.keys() - rows.keys()
    assert [name for name, row in rows.items() if row != truth[name]] == []
    assert set(re.findall(r"leaf\d+", complaint)) == lost, complaint
    assert [name for name, content in files.items() if (folder / name).read_bytes() != content] == []

    with closing(Bench(folder, simulator).launch(config)) as bench:
        if complaint:
            until(lambda: (folder / "damaged-1").exists() and bench.station.context.damage, 10)
            assert all(name in bench.status.damage or "more" in bench.status.damage for name in lost)
        result = bench.reference().measure()
        assert (result["seq"], result["sample_id"]) == (status.results + 1, status.next.sample_id)
        assert bench("meter", value=40).message["seq"] == events + 1
        assert bench.status.next.list_done == status.next.list_done + 1
        told = [json.loads(entry.message)["seq"] for entry in bench.station.journal.after("result", 0, 999)]
        assert told == list(range(1, result["seq"] + 1))
    with closing(open_checked(folder)) as journal:
        assert journal.damage is None
    if complaint:
        after, again = exported(config)
        del after[result["sample_id"]]
        assert (after == rows, set(re.findall(r"leaf\d+", again)), bool(again)) == (True, lost, bool(lost))
    return lost, bool(complaint)


def test_no_damage_changes_a_number_or_goes_unnoticed(tmp_path, simulator, day):
    chance, outcomes = random.Random(SEED), Counter()
    targets = [(state, name) for state, files in day[0].items() for name in files if "spare" not in name]
    for trial in range(length(16, 1000)):
        state, name = ("killed", FILES[2]) if trial % 10 == 9 else chance.choice(targets)
        kind = ("sector", "page", "bit", "truncation")[trial // 10 % 4 if trial % 10 == 9 else trial % 4]
        files = day[0][state] | {name: spoiled(day[0][state][name], kind, chance)}
        try:
            lost, reported = survive(tmp_path / "card", simulator, files, day)
            # A block of the WAL can span two of its pages.
            assert kind == "truncation" or len(lost) <= (2 if name == FILES[1] else 1)
        except Exception as error:
            error.add_note(f"trial {trial}: a {kind} of {name}, {state}")
            raise
        outcomes[name, kind, "reported" if reported else "harmless", min(len(lost), 3)] += 1
    print(*(f"{key}: {count}" for key, count in sorted(outcomes.items())), sep="\n")


def test_no_page_that_holds_the_file_together_costs_a_sample(tmp_path, simulator, day):
    """The header, the interior pages, the indexes and the pages that rows share. At full length, every page."""
    files, costs = day[0]["stopped"], Counter()
    pages = [files[FILES[0]][at : at + 4096] for at in range(0, len(files[FILES[0]]), 4096)]
    structural = [0, *(number for number, page in enumerate(pages) if page[0] in (2, 5, 10, 13))]
    chosen = [0, *(n for n in structural if pages[n][0] == 5), *random.Random(SEED).sample(structural, 6)]
    for number in length(chosen, range(len(pages))):
        content = b"".join([*pages[:number], bytes(4096), *pages[number + 1 :]])
        lost, reported = survive(tmp_path / "card", simulator, files | {FILES[0]: content}, day)
        assert len(lost) <= (number not in structural), number
        assert reported or number not in structural, number
        costs[len(lost), reported] += 1
    print(f"{len(pages)} pages, by samples lost and whether it was reported: {dict(costs)}")
