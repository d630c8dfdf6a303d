"""`reference` and `measure`: the instrument is driven here, and the procedure decides what counts."""

from collections.abc import Callable
from typing import TypeVar

from fielddaemon.errors import UserError
from fielddaemon.station.commands import Measure, TakeReference
from fielddaemon.station.journal.entry import new_id
from fielddaemon.station.journal.scans import pack_reading, reference_entry
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import Reply
from fielddaemon.station.procedure.checks import check_exposure, check_reference
from fielddaemon.station.procedure.machine import Procedure
from fielddaemon.station.procedure.readings import Reference
from fielddaemon.station.procedure.states import NEXT_STEP, State
from fielddaemon.station.recorder import Recorder
from fielddaemon.station.spectrometer.settings import SpectrometerSettings
from fielddaemon.station.spectrometer.worker import Spectrometer
from fielddaemon_drivers.errors import CapNeeded
from fielddaemon_drivers.fieldspec import FieldSpec, Scan

T = TypeVar("T")


class SpectrometerActions:
    def __init__(
        self,
        settings: SpectrometerSettings,
        spectrometer: Spectrometer,
        procedure: Procedure,
        journal: Journal,
        recorder: Recorder,
    ) -> None:
        self._settings = settings
        self._spectrometer = spectrometer
        self._procedure = procedure
        self._journal = journal
        self._recorder = recorder

    def measure(self, command: Measure) -> Reply:
        scan = self._spectrometer.call(lambda driver: driver.acquire(self._settings.scans))
        self._procedure.link_is(scan.session)
        reading = self._procedure.judge(scan)
        age = reading.reference_age_s
        return self._recorder.record(
            command.sample_id,
            scan.instrument.wavelengths,
            reading.reflectance,
            reading.faults,
            pack_reading(reading),
            reference_age_s=None if age is None else round(age, 1),
        )

    def reference(self, command: TakeReference) -> Reply:
        """Optimise, dark and white. Without a shutter the dark comes last, on a second command."""
        session = self._spectrometer.call(_connect)
        self._procedure.link_is(session)
        if white := self._procedure.begin_reference(command.already_warm):
            dark = self._dark(session)
        else:
            if fault := check_exposure(self._within(session, FieldSpec.optimise)):
                raise UserError(fault.reason)
            dark = self._dark(session)
            white = self._within(session, lambda driver: driver.acquire(self._settings.reference_scans))
            self._procedure.took_white(white)
            if dark is None:
                self._procedure.needs_cap()
        if dark is None:
            return Reply(ok=False, text=NEXT_STEP[State.NEEDS_CAP])
        return self._adopt(Reference(new_id(), dark, white, self._settings.drift_sign))

    def _adopt(self, reference: Reference) -> Reply:
        capped = self._procedure.phase.state is State.NEEDS_CAP
        fault = check_reference(reference)
        self._journal.append(reference_entry(reference, fault))
        if fault:
            self._procedure.refuse_reference()
            return Reply(ok=False, text=fault.reason)
        self._procedure.accept_reference(reference)
        state, left_s = self._procedure.phase
        if state is not State.READY:
            return Reply(ok=False, text=NEXT_STEP[state])
        text = f"The reference is good for {round(left_s / 60, 1):g} min"
        return Reply(ok=True, text=f"{text}: take off the cap." if capped else f"{text}.")

    def _dark(self, session: int) -> Scan | None:
        try:
            return self._within(session, lambda driver: driver.dark(self._settings.reference_scans))
        except CapNeeded:
            return None

    def _within(self, session: int, job: Callable[[FieldSpec], T]) -> T:
        """The driver reconnects by itself, but the parts of one reference must share a connection."""

        def guarded(driver: FieldSpec) -> T:
            if _connect(driver) != session:
                raise UserError("The FieldSpec was reconnected during the reference: take it again.")
            return job(driver)

        return self._spectrometer.call(guarded)


def _connect(driver: FieldSpec) -> int:
    driver.connect()
    return driver.session
