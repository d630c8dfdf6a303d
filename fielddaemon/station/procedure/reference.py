"""The reference's state. One thread tells it what happens; any thread may ask for its `phase`."""

import math
from collections.abc import Callable
from typing import NamedTuple

from fielddaemon.errors import UserError
from fielddaemon.station.procedure.checks import check_detectors
from fielddaemon.station.procedure.readings import Curve, Reading, Reference, ScanFault
from fielddaemon.station.procedure.reference_states import NEXT_STEP, TRANSITIONS, Change, State
from fielddaemon_drivers.fieldspec import Scan

# A pulled cable or a change of battery this short does not let the instrument cool.
STAYS_WARM_S = 120
# The warning comes this long before a reference expires, or for the last fifth of a short one.
WARNING_S = 60

NO_REFERENCE = ScanFault("no_reference", "There is no white reference: put the panel in place and take one.")
EXPIRED = ScanFault("reference_expired", NEXT_STEP[State.REFERENCE_EXPIRED])


class Phase(NamedTuple):
    state: State
    left_s: float  # until TIME_UP; infinite for a state without a limit


class ReferenceProcedure:
    def __init__(self, warmup_minutes: float, reference_minutes: float, clock: Callable[[], float]) -> None:
        self._warmup_s = 60 * warmup_minutes
        self._reference_s = 60 * reference_minutes
        self.warning_s = min(WARNING_S, self._reference_s / 5)
        self._clock = clock
        self._current = (State.NO_INSTRUMENT, math.inf)  # state and deadline, replaced as one for other threads
        self._session: int | None = None
        self._lost_at = -math.inf
        self._warm_at = math.inf
        self._white: Scan | None = None
        self._white_at = 0.0
        self._reference: Reference | None = None

    @property
    def phase(self) -> Phase:
        state, deadline = self._current
        left = deadline - self._clock()
        return Phase(state, left) if left > 0 else Phase(TRANSITIONS[state][Change.TIME_UP], math.inf)

    @property
    def reference(self) -> Reference | None:
        return self._reference

    @property
    def reference_age_s(self) -> float:
        return self._clock() - self._white_at

    @property
    def expiring(self) -> bool:
        state, left_s = self.phase
        return state is State.READY and left_s <= self.warning_s

    @property
    def until_next_change_s(self) -> float:
        """Until the state changes by itself, or the warning begins."""
        state, left_s = self.phase
        return left_s - self.warning_s if state is State.READY and left_s > self.warning_s else left_s

    def link_is(self, session: int | None) -> None:
        """Say which connection the instrument is on, if any. A reference holds only within one."""
        if session == self._session:
            return
        now = self._clock()
        if self._session is not None:
            self._lost_at = now
            self._change(Change.LOST)
        self._session = session
        if session is not None:
            if now - self._lost_at > STAYS_WARM_S:
                self._warm_at = now + self._warmup_s
            self._change(Change.CONNECTED, until=self._warm_at)

    def begin_reference(self, already_warm: bool) -> Scan | None:
        """The white that is waiting for its dark, if there is one. Otherwise the old reference is void."""
        state, left_s = self.phase
        if state is State.NEEDS_CAP:
            return self._white
        if state is State.WARMING_UP:
            if not already_warm:
                raise UserError(
                    f"The FieldSpec needs {math.ceil(left_s / 60)} min more to warm up: wait, or if it was "
                    "on before the station started, use reference --already-warm."
                )
            self._warm_at = self._clock()
        self._change(Change.VOIDED)
        return None

    def took_white(self, white: Scan) -> None:
        self._white, self._white_at = white, self._clock()

    def needs_cap(self) -> None:
        self._change(Change.NO_SHUTTER, until=self._white_at + self._reference_s)

    def void_reference(self) -> None:
        self._change(Change.VOIDED)

    def accept_reference(self, reference: Reference) -> None:
        self._change(Change.REFERENCED, until=self._white_at + self._reference_s)
        self._reference = reference

    def judge(self, scan: Scan) -> Reading:
        if self._reference and scan.settings != self._reference.white.settings:
            self._change(Change.VOIDED)
        faults, reference = check_detectors(scan), self._reference
        if reference is None:
            return Reading(scan, (*faults, NO_REFERENCE))
        if self.phase.state is not State.READY:
            faults += (EXPIRED,)
        reflectance = None if faults else Curve(scan.instrument.wavelengths, reference.reflectance(scan))
        return Reading(scan, faults, reference, self.reference_age_s, reflectance)

    def _change(self, change: Change, until: float = math.inf) -> None:
        state = self.phase.state
        if change not in TRANSITIONS[state]:
            raise UserError(NEXT_STEP[state])
        self._reference = None
        self._current = (TRANSITIONS[state][change], until)
