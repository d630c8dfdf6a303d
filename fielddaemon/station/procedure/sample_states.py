"""The life of the leaf in hand, as a table.

The station believes that at most one leaf is in the operator's hand. A command that names no sample is for that
leaf, and is refused if there is none. It never falls back on the leaf before.

A scan is two changes. First it is aimed, with NEW_LEAF or RETAKE, or with neither if it continues the leaf in hand.
Then, only if it is accepted, its outcome follows. So a rejected or failed scan leaves the hand where it was aimed.
`keep` ends REPEAT and ODD with the outcome that a good scan would have had.
"""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto
from typing import Any


class SampleState(StrEnum):
    EMPTY = auto()  # no leaf is known to be in hand
    READINGS_FIRST = auto()  # it has meter readings, and has not been scanned
    UNMEASURED = auto()  # it has been scanned, and no scan was accepted
    PARTIAL = auto()  # it lacks positions
    REPEAT = auto()  # one of its positions is to be measured again
    ODD = auto()  # it is complete, and one of its positions is unlike the rest
    MEASURED = auto()


class SampleChange(Enum):
    READING_FIRST = auto()
    NEW_LEAF = auto()
    RETAKE = auto()
    INCOMPLETE = auto()
    BADLY_CLIPPED = auto()
    ONE_IS_ODD = auto()
    COMPLETE = auto()
    MOVED_ON = auto()  # by skip, back, next or another list
    INTERRUPTED = auto()  # by a restart or an undo, across which the operator may have changed leaves


S, C = SampleState, SampleChange
_ALWAYS = {C.NEW_LEAF: S.UNMEASURED, C.RETAKE: S.REPEAT, C.MOVED_ON: S.EMPTY}
_OUTCOMES = {C.INCOMPLETE: S.PARTIAL, C.BADLY_CLIPPED: S.REPEAT, C.ONE_IS_ODD: S.ODD, C.COMPLETE: S.MEASURED}

SAMPLE_TRANSITIONS: dict[SampleState, dict[SampleChange, SampleState]] = {
    S.EMPTY: _ALWAYS | {C.INTERRUPTED: S.EMPTY, C.READING_FIRST: S.READINGS_FIRST},
    S.READINGS_FIRST: _ALWAYS | {C.INTERRUPTED: S.UNMEASURED},
    S.UNMEASURED: _ALWAYS | _OUTCOMES | {C.INTERRUPTED: S.UNMEASURED, C.READING_FIRST: S.READINGS_FIRST},
    S.PARTIAL: _ALWAYS | _OUTCOMES | {C.INTERRUPTED: S.PARTIAL},
    S.REPEAT: _ALWAYS | _OUTCOMES | {C.INTERRUPTED: S.REPEAT},
    S.ODD: _ALWAYS | _OUTCOMES | {C.INTERRUPTED: S.EMPTY, C.READING_FIRST: S.READINGS_FIRST},
    S.MEASURED: _ALWAYS | {C.INTERRUPTED: S.EMPTY, C.READING_FIRST: S.READINGS_FIRST},
}


@dataclass(frozen=True)
class Hand:
    """It is kept in the journal, so add fields with defaults."""

    state: SampleState = S.EMPTY
    sample_id: str = ""
    key: str | None = None  # the id of its first measurement; readings that come first reserve one
    position: int | None = None  # that the next scan fills; None if the next scan is for another leaf
    closed: bool = False  # it was ended earlier, so a retake does not ask for the positions that it lacks

    @property
    def has_spectrum(self) -> bool:
        return self.state not in (S.EMPTY, S.READINGS_FIRST, S.UNMEASURED)

    @property
    def is_unfinished(self) -> bool:
        return self.state in (S.PARTIAL, S.REPEAT)

    def after(self, change: SampleChange, **fields: Any) -> "Hand":
        state = SAMPLE_TRANSITIONS[self.state][change]
        return Hand() if state is S.EMPTY else replace(self, state=state, **fields)

    def aimed_at_new(self, sample_id: str, stays_next: bool) -> "Hand":
        """Readings that came first go with the first leaf that is scanned, and after a rejection with that ID only."""
        has_readings = self.state is S.READINGS_FIRST or (self.state is S.UNMEASURED and self.sample_id == sample_id)
        key, position = self.key if has_readings else None, 1 if stays_next else None
        return self.after(C.NEW_LEAF, sample_id=sample_id, key=key, position=position, closed=False)

    def aimed_at_retake(self, key: str, sample_id: str, position: int) -> "Hand":
        closed = self.closed or not (self.is_unfinished and self.key == key)
        return self.after(C.RETAKE, key=key, sample_id=sample_id, position=position, closed=closed)

    def with_positions(self, taken: int, wanted: int, one_is_odd: bool = False) -> "Hand":
        if taken < wanted and not self.closed:
            return self.after(C.INCOMPLETE, position=taken + 1)
        return self.after(C.ONE_IS_ODD if one_is_odd else C.COMPLETE, position=None)
