"""Which samples go into an export."""

from collections.abc import Iterator
from datetime import date, datetime

from fielddaemon.station.journal.samples import Sample, all_samples
from fielddaemon.station.journal.scans import MEASUREMENT
from fielddaemon.station.journal.store import JournalReader


def local_date(time: str) -> date:
    return datetime.fromisoformat(time).astimezone().date()


def within(time: str, first: date | None, last: date | None) -> bool:
    return not (first or last) or (first or date.min) <= local_date(time) <= (last or date.max)


def between(
    journal: JournalReader, first: date | None, last: date | None, everything: bool, kind: str = MEASUREMENT
) -> Iterator[Sample]:
    for sample in all_samples(journal, kind=kind):
        if (everything or sample.standing) and within(sample.results[0]["time"], first, last):
            yield sample


def since_midnight(journal: JournalReader, midnight: str, kind: str = MEASUREMENT) -> Iterator[Sample]:
    """Back to the last that is known to be older. One with an untrusted time may be today's, so it goes in."""
    samples = []
    for sample in all_samples(journal, newest_first=True, kind=kind):
        if sample.result["time_trusted"] and sample.result["time"] < midnight:
            break
        if sample.standing:
            samples.append(sample)
    return reversed(samples)
