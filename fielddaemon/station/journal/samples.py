"""Samples as they now stand, worked out from the journal's entries, which never change."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from fielddaemon.errors import UserError
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.scans import MEASUREMENT
from fielddaemon.station.journal.store import JournalReader


@dataclass
class Sample:
    id: str  # of its first measurement
    sample_id: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    results: list[dict[str, Any]] = field(default_factory=list)  # one for each measurement, oldest first
    details: dict[str, dict[str, Any]] = field(default_factory=dict)  # by result id
    withdrawn: set[str] = field(default_factory=set)  # result ids
    readings: dict[str, dict[str, Any]] = field(default_factory=dict)  # the meter's, by event id
    notes: list[str] = field(default_factory=list)

    @property
    def standing(self) -> list[dict[str, Any]]:
        """The results that count. None do if the sample was rejected or withdrawn."""
        return [result for result in self.results if result["accepted"] and result["id"] not in self.withdrawn]

    @property
    def result(self) -> dict[str, Any]:
        """The one that speaks for the sample: each sums up the positions so far."""
        return (self.standing or self.results)[-1]

    @property
    def positions(self) -> list[str]:
        """The measurements that `result` averages."""
        return list(self.details[self.result["id"]].get("positions", [self.result["id"]]))

    @property
    def event_fields(self) -> dict[str, Any]:
        """How an event names it."""
        return {"result_id": self.result["id"] if self.results else self.id, "sample_id": self.sample_id or None}

    @property
    def meter(self) -> dict[str, Any]:
        """The meter's fields, or none."""
        if not self.readings:
            return {}
        *_, last = readings = list(self.readings.values())
        return {
            "meter_value": round(fmean(each["reading"] for each in readings), 6),
            "meter_readings": len(readings),
            "meter_name": last["meter_name"],
            "meter_unit": last["meter_unit"],
        }

    def _add(self, entry: Entry) -> None:
        message = json.loads(entry.message or "{}")
        match entry.kind:
            case "measurement":
                self.results.append(message)
                self.details[entry.id] = detail = json.loads(entry.detail)
                self.sample_id, self.columns = message["sample_id"], detail.get("columns", {})
            case "undo":
                self.withdrawn.add(message["result_id"])
            case "relabel":
                self.sample_id, self.columns = message["sample_id"], message["columns"]
            case "note":
                self.notes.append(message["note"])
            case "meter":
                self.readings[entry.id] = message
            case "meter_undo":
                del self.readings[message["reading_id"]]


def read_sample(journal: JournalReader, first_id: str) -> Sample:
    """It has no results yet if the meter came first."""
    sample = Sample(first_id)
    for entry in journal.story(first_id):
        sample._add(entry)
    return sample


def all_samples(journal: JournalReader, newest_first: bool = False) -> Iterator[Sample]:
    """In the order begun. A rejected measurement is a sample of its own."""
    for entry in journal.entries(MEASUREMENT, newest_first, data=False):
        if entry.about is None:
            yield read_sample(journal, entry.id)


def sample_of_result(journal: JournalReader, result_id: str) -> Sample:
    entry = journal.get(result_id)
    if entry is None or entry.kind != MEASUREMENT:
        raise UserError(f"There is no measurement {result_id}: give the id of a result, as export lists it.")
    sample = read_sample(journal, entry.about or entry.id)
    if not sample.standing:
        raise UserError(f"{sample.sample_id} was rejected or is withdrawn: choose a sample that counts.")
    return sample
