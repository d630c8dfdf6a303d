"""Which samples go into an export, and which messages are sent again."""

from collections.abc import Iterator
from datetime import date, datetime

from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.samples import Sample, all_samples
from fielddaemon.station.journal.scans import MEASUREMENT

_FROM_TIME = "topic IS NOT NULL AND time >= ? ORDER BY number"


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


def since_midnight(
    journal: JournalReader, midnight: str, kind: str = MEASUREMENT, everything: bool = False
) -> Iterator[Sample]:
    """Back to the last that is known to be older. One with an untrusted time may be today's, so it goes in."""
    samples = []
    for sample in all_samples(journal, newest_first=True, kind=kind):
        if sample.result["time_trusted"] and sample.result["time"] < midnight:
            break
        if everything or sample.standing:
            samples.append(sample)
    return reversed(samples)


def seqs_before(journal: JournalReader, seq: int | None, time: str | None) -> dict[str, int] | None:
    """Each topic's last seq before the result with that seq, or before the first message from that time on."""
    condition, value = ("topic = 'result' AND seq >= ? ORDER BY seq", seq) if seq else (_FROM_TIME, time)
    if not (found := journal.heads(f"{condition} LIMIT 1", [value])):
        return None
    before = {}
    for topic in "result", "event":
        last = journal.heads("topic = ? AND +number < ? ORDER BY seq DESC LIMIT 1", [topic, found[0][0].number])
        before[topic] = (last[0][0].seq or 0) if last else 0
    return before
