"""What every fault must leave true: a confirmed measurement is in the journal, and reaches the broker in order."""

import json
import os
import sqlite3
from contextlib import closing

import numpy as np

from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.scans import ScanReader

FULL = os.environ.get("FIELDDAEMON_SOAK") == "full"
SEED = int(os.environ.get("FIELDDAEMON_SEED", "1"))


def length(short, full):
    return full if FULL else short


def measure(station, simulator, number):
    """The sample's ID says which leaf it is, so that its spectrum can be checked later."""
    leaves = simulator.stage.leaves.ids
    simulator.show("leaf", leaf := leaves[number % len(leaves)])
    return station.ask("measure", sample_id=f"{leaf}/{number}")


def confirmed(station, simulator, number):
    reply = measure(station, simulator, number)
    assert reply["ok"], reply["text"]
    return reply["message"]


def check_journal(state_dir, told, tobacco):
    """It is intact, holds all that the operator was `told`, and has only whole spectra. Gives its results."""
    with closing(sqlite3.connect(f"{(state_dir / 'journal.sqlite').as_uri()}?mode=ro", uri=True)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    results = []
    with closing(JournalReader(state_dir)) as journal:
        scans = ScanReader(journal)
        for entry in journal.entries("measurement"):
            results.append(result := json.loads(entry.message))
            if result["accepted"]:
                leaf = tobacco.reflectance[tobacco.ids.index(result["sample_id"].split("/")[0])]
                assert np.abs(scans.spectrum(entry).values - leaf).max() < 1e-3
    assert [result["seq"] for result in results] == list(range(1, len(results) + 1))
    assert [results[result["seq"] - 1] for result in told] == told
    return results


def check_delivery(subscriber, results):
    """Each arrives as journalled, and never before an earlier one. Gives the number of repeats."""
    arrived = repeats = 0
    while arrived < len(results):
        message = subscriber.next()
        assert message["seq"] <= arrived + 1
        assert message == results[message["seq"] - 1]
        repeats += message["seq"] <= arrived
        arrived = max(arrived, message["seq"])
    return repeats
