"""Where the operator has got to."""

import re
from dataclasses import dataclass, field

from fielddaemon.station.procedure.sample_states import Hand


@dataclass
class Progress:
    """It is kept in the journal, so add fields with defaults."""

    counted: str  # the next ID when the list gives none
    row: int = 1  # of the list
    typed: str | None = None  # the next ID, ahead of both
    second_round: bool = False  # the list's end was reached, and the rows that were left out have come again
    hand: Hand = field(default_factory=Hand)
    queried: str | None = None  # the key of a sample about which the operator has a query to answer


def count_up(sample_id: str) -> str:
    """plot7-009 is followed by plot7-010, and leaf by leaf-2."""
    if not (found := re.fullmatch(r"(.*?)(\d+)(\D*)", sample_id)):
        return f"{sample_id}-2"
    return f"{found[1]}{int(found[2]) + 1:0{len(found[2])}}{found[3]}"
