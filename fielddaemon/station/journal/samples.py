"""Samples as they now stand, worked out from the journal's entries, which never change."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from statistics import fmean
from typing import Any

from fielddaemon.errors import UserError
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.scans import ESTIMATE, MEASUREMENT

REPEATED_ID, READINGS_DIFFER, BAD_WHITE = "repeated_id", "readings_differ", "bad_white"
CORRECTED = "corrected"  # the cause of a reading's withdrawal when its file has changed


@dataclass
class Sample:
    """An estimate from factors is read as one too, so that it can be withdrawn in the same way."""

    id: str  # its key: the id of its first measurement
    sample_id: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    results: list[dict[str, Any]] = field(default_factory=list)  # one for each measurement, oldest first
    details: dict[str, dict[str, Any]] = field(default_factory=dict)  # by result id
    withdrawn: dict[str, str] = field(default_factory=dict)  # the cause, by the id of a result, reading or note
    all_readings: dict[str, dict[str, Any]] = field(default_factory=dict)  # the meter's, by event id
    all_notes: dict[str, str] = field(default_factory=dict)  # by event id
    white_flags: dict[str, str] = field(default_factory=dict)  # by result id, where its white has proved bad
    flagged_repeated: bool = False  # another sample had its ID when it last took it

    @property
    def readings(self) -> dict[str, dict[str, Any]]:
        return {key: reading for key, reading in self.all_readings.items() if key not in self.withdrawn}

    @property
    def notes(self) -> list[str]:
        return [note for key, note in self.all_notes.items() if key not in self.withdrawn]

    @property
    def is_leaf(self) -> bool:
        return bool(self.results) and self.results[0].get("subject") != "factors"

    @property
    def seq(self) -> int:
        return int(self.results[0]["seq"])

    @property
    def last_withdrawn_results(self) -> list[str]:
        """Its newest result, if that was accepted and is withdrawn, and those that were withdrawn with it."""
        cause = self.withdrawn.get(self.results[-1]["id"])
        accepted = [result["id"] for result in self.results if result["accepted"]]
        return [each for each in accepted if cause is not None and self.withdrawn.get(each) == cause]

    @property
    def readings_differ(self) -> bool:
        readings = list(self.readings.values())
        values, tolerance = [each["reading"] for each in readings], readings and readings[-1].get("meter_tolerance")
        return bool(tolerance and max(values) - min(values) > tolerance)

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

    def later_flags(self, result_id: str) -> list[str]:
        """What has come to light about the positions that this result averages."""
        positions = self.details[result_id].get("positions", [result_id])
        flags = ";".join(self.white_flags[each] for each in positions if each in self.white_flags)
        return list(dict.fromkeys(filter(None, flags.split(";"))))

    def words_for(self, entry_id: str) -> str:
        """For one of its readings or notes, or the estimate that it is."""
        if reading := self.all_readings.get(entry_id):
            return f"the reading {reading['reading']:g} of {self.sample_id or 'the next sample'}"
        return f"the note on {self.sample_id}" if entry_id in self.all_notes else f"the estimate {self.sample_id}"

    def _add(self, entry: Entry) -> None:
        message = json.loads(entry.message or "{}")
        subject = message.get("reading_id") or message.get("note_id") or message.get("result_id")
        match entry.kind:
            case "measurement" | "estimate":
                self.results.append(message)
                self.details[entry.id] = detail = json.loads(entry.detail)
                self.sample_id, self.columns = message["sample_id"], detail.get("columns", {})
            case "relabel":
                self.sample_id, self.columns = message["sample_id"], message["columns"]
            case "bad_white":
                self.white_flags[subject] = message["flags"]
            case "note":
                self.all_notes[entry.id] = message["note"]
            case "meter":
                self.all_readings[entry.id] = message
            case "undo" | "meter_undo" | "note_undo":
                self.withdrawn[subject] = json.loads(entry.detail).get("cause", "")
            case "redo":
                self.withdrawn.pop(subject, None)
        if entry.kind in ("measurement", "relabel", "redo"):
            repeated = REPEATED_ID in message.get("flags", "").split(";")
            self.flagged_repeated = repeated or (self.flagged_repeated and entry.kind == "redo")


def read_sample(journal: JournalReader, first_id: str) -> Sample:
    """It has no results yet if the meter came first."""
    sample = Sample(first_id)
    for entry in journal.story(first_id):
        sample._add(entry)
    return sample


def all_samples(journal: JournalReader, newest_first: bool = False, kind: str = MEASUREMENT) -> Iterator[Sample]:
    """In the order begun. A rejected measurement is a sample of its own."""
    for entry in journal.entries(kind, newest_first, data=False):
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


def sample_of_entry(journal: JournalReader, entry_id: str) -> Sample:
    """Of a measurement, estimate, reading or note, whether or not it counts."""
    entry = journal.get(entry_id)
    if entry is None or entry.kind not in (MEASUREMENT, ESTIMATE, "meter", "note"):
        raise UserError(f"There is no result, reading or note {entry_id}: give its id, as export or MQTT has it.")
    return read_sample(journal, entry.about or entry.id)


def samples_with_id(journal: JournalReader, sample_id: str) -> Iterator[Sample]:
    """Newest first, withdrawn ones too."""
    seen = set()
    for key in journal.ever_named(sample_id):
        if key not in seen and (sample := read_sample(journal, key)).sample_id == sample_id:
            yield sample
        seen.add(key)


def sample_with_id(journal: JournalReader, sample_id: str) -> Sample:
    found = list(islice((each for each in samples_with_id(journal, sample_id) if each.standing), 5))
    if not found:
        raise UserError(f"No accepted sample is named {sample_id}: check the ID.")
    if len(found) > 1:
        results = ", ".join(f"{each.result['id']} of {each.result['time']}" for each in found)
        raise UserError(f"Several samples are named {sample_id}: choose one by its result, such as {results}.")
    return found[0]


def namesake(journal: JournalReader, sample_id: str, key: str) -> Sample | None:
    """The newest sample that counts and has that ID, other than `key`."""
    return next((each for each in samples_with_id(journal, sample_id) if each.id != key and each.standing), None)


def current_flags(journal: JournalReader, sample: Sample, result: Mapping[str, Any]) -> list[str]:
    """A result's flags, with those that depend on other samples and on readings as they now stand."""
    flags = [flag for flag in result["flags"].split(";") if flag and flag != REPEATED_ID]
    flags += sample.later_flags(result["id"])
    flags += [REPEATED_ID] if sample.flagged_repeated and namesake(journal, sample.sample_id, sample.id) else []
    return [*flags, READINGS_DIFFER] if sample.readings_differ else flags


def is_latest(journal: JournalReader, sample: Sample) -> bool:
    """Of those that count."""
    return sample.id == next((each.id for each in all_samples(journal, newest_first=True) if each.standing), None)


def file_readings(journal: JournalReader, sample: Sample) -> dict[str, tuple[str, float]]:
    """The file and the value of each reading that a meter's file has brought and has not corrected since, by id."""
    found = {}
    for reading_id, reading in sample.all_readings.items():
        file, value = reading.get("file"), reading["reading"]
        if "meter_tolerance" not in reading:  # version 0.1.0 shows a file's reading only by its command's id
            names = (f"command:download:{sample.id}:{value!r}:{n + 1}" for n in range(len(sample.all_readings)))
            file = "" if any(reading_id in json.dumps(journal.recall(name)) for name in names) else None
        if file is not None and sample.withdrawn.get(reading_id) != CORRECTED:
            found[reading_id] = file, value
    return found
