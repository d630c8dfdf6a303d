"""The life of the white reference, as a table.

The station is always in one state. A state may have a time limit, after which TIME_UP happens by itself.
Only READY gives accepted measurements, and the one way into it is a reference that has passed its checks.
"""

from enum import Enum, StrEnum, auto


class State(StrEnum):
    NO_INSTRUMENT = auto()
    WARMING_UP = auto()
    NEEDS_REFERENCE = auto()
    NEEDS_CAP = auto()  # the white is taken, and there is no shutter for the dark
    READY = auto()
    REFERENCE_EXPIRED = auto()
    LISTENING = auto()  # a station without a FieldSpec, which stays so


class Change(Enum):
    CONNECTED = auto()
    LOST = auto()
    TIME_UP = auto()
    VOIDED = auto()  # optimising has begun, or the instrument's settings have changed
    NO_SHUTTER = auto()
    REFERENCED = auto()


_WHILE_CONNECTED = {Change.LOST: State.NO_INSTRUMENT, Change.VOIDED: State.NEEDS_REFERENCE}

TRANSITIONS: dict[State, dict[Change, State]] = {
    State.NO_INSTRUMENT: {Change.CONNECTED: State.WARMING_UP},
    State.WARMING_UP: _WHILE_CONNECTED | {Change.TIME_UP: State.NEEDS_REFERENCE},
    State.NEEDS_REFERENCE: _WHILE_CONNECTED | {Change.NO_SHUTTER: State.NEEDS_CAP, Change.REFERENCED: State.READY},
    State.NEEDS_CAP: _WHILE_CONNECTED | {Change.TIME_UP: State.NEEDS_REFERENCE, Change.REFERENCED: State.READY},
    State.READY: _WHILE_CONNECTED | {Change.TIME_UP: State.REFERENCE_EXPIRED},
    State.REFERENCE_EXPIRED: _WHILE_CONNECTED,
}

EXPIRING = "The reference is about to expire: take a new one."

NEXT_STEP = {
    State.NO_INSTRUMENT: "Switch the FieldSpec on, and check its cable.",
    State.WARMING_UP: "Wait for the FieldSpec to warm up.",
    State.NEEDS_REFERENCE: "Put the white panel in place and take a reference.",
    State.NEEDS_CAP: "This FieldSpec has no shutter: put the cap on the fibre and take the reference again.",
    State.READY: "Put the sample in place and measure.",
    State.REFERENCE_EXPIRED: "The reference has expired: put the white panel in place and take a new one.",
    State.LISTENING: "Save a spectrum in the watched folder, or send the factors.",
}
