"""A file that was downloaded from a meter, as `meter` commands. It runs in `ctl`, since it needs the table reader."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from fielddaemon.errors import UserError
from fielddaemon.station.journal.samples import all_samples
from fielddaemon.station.journal.selection import local_date
from fielddaemon.station.journal.store import JournalReader
from fielddaemon.tables import read_table


def commands_for(
    journal: JournalReader,
    path: Path,
    value_column: str,
    id_column: str | None,
    per_sample: int | None,
    day: date | None,
) -> tuple[list[dict[str, object]], list[str]]:
    """The commands, and the IDs in the file that name no sample.

    Rows go by ID or, with `per_sample`, in the order measured. A command's id stands for its sample and
    reading, so a file that is read again, or has grown since, adds nothing twice.
    """
    table = read_table(path, id_column)
    values = table.numbers(value_column).tolist()
    samples = [
        (sample.sample_id, sample.id)
        for sample in all_samples(journal)
        if sample.standing and day in (None, local_date(sample.result["time"]))
    ]
    owners = _in_order(path, samples, len(values), per_sample) if per_sample else _by_id(samples, table.ids)
    commands: list[dict[str, object]] = []
    times: Counter[str] = Counter()
    for owner, value in zip(owners, values, strict=True):
        if owner and not math.isnan(value):
            times[reading := f"{owner}:{value!r}"] += 1
            name = f"download:{reading}:{times[reading]}"
            commands.append({"command": "meter", "id": name, "value": value, "result_id": owner})
    return commands, list(dict.fromkeys(name for name, owner in zip(table.ids, owners, strict=True) if not owner))


def _in_order(path: Path, samples: Sequence[tuple[str, str]], rows: int, per_sample: int) -> list[str | None]:
    if rows != per_sample * len(samples):
        raise UserError(
            f"{path} has {rows} rows, but {len(samples)} samples need {per_sample * len(samples)}, so their order "
            "cannot pair them: choose a day with --date, or add a column of sample IDs."
        )
    return [sample for _, sample in samples for _ in range(per_sample)]


def _by_id(samples: Sequence[tuple[str, str]], wanted: Sequence[str]) -> list[str | None]:
    found = defaultdict(list)
    for sample_id, sample in samples:
        found[sample_id].append(sample)
    if twice := next((name for name in wanted if len(found[name]) > 1), None):
        raise UserError(f"{twice} was measured more than once: choose a day with --date, or relabel or undo one.")
    return [found[name][0] if found[name] else None for name in wanted]
