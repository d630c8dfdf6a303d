"""What the station asks about a sample. It follows from the journal, so a correction ends a query by itself."""

from fielddaemon.station.commands.progress import Progress
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.samples import READINGS_DIFFER, REPEATED_ID, namesake, read_sample
from fielddaemon.station.messages import Query


def open_queries(journal: JournalReader, progress: Progress) -> list[Query]:
    if not progress.queried:
        return []
    sample, queries = read_sample(journal, progress.queried), []
    if sample.results and not sample.standing:
        return []
    if sample.readings_differ:
        values = ", ".join(f"{each['reading']:g}" for each in sample.readings.values())
        name = sample.sample_id or "the next sample"
        text = f"The readings of {name} are far apart ({values}): undo the wrong one, or keep them."
        queries.append(Query(kind=READINGS_DIFFER, text=text, **sample.event_fields))
    if sample.flagged_repeated and (other := namesake(journal, sample.sample_id, sample.id)):
        text = repeated_id_advice(sample.sample_id)
        queries.append(Query(kind=REPEATED_ID, text=text, other_result_id=other.result["id"], **sample.event_fields))
    return queries


def repeated_id_advice(sample_id: str) -> str:
    return f"Another sample is already named {sample_id}: replace it with this one, keep both, or relabel this one."
