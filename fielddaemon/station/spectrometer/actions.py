"""`reference`, `check` and `measure`: the instrument is driven here, and the procedure decides what counts."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from fielddaemon.errors import UserError
from fielddaemon.station.commands import CheckPanel, Measure, Retake, Step, TakeReference
from fielddaemon.station.journal.entry import new_id
from fielddaemon.station.journal.scans import pack_reading, reference_entry
from fielddaemon.station.messages import PanelChecked, Reply
from fielddaemon.station.procedure.checks import panel_drift
from fielddaemon.station.procedure.machine import Procedure
from fielddaemon.station.procedure.readings import Reading, Reference
from fielddaemon.station.procedure.states import EXPIRING, NEXT_STEP, State
from fielddaemon.station.procedure.subjects import RULES, Subject
from fielddaemon.station.procedure.white import SteadyLamp, check_exposure, check_reference
from fielddaemon.station.samples.events import Events
from fielddaemon.station.samples.recorder import Capture, Recorder
from fielddaemon.station.spectrometer.settings import SpectrometerSettings
from fielddaemon.station.spectrometer.worker import Spectrometer
from fielddaemon_drivers.errors import CapNeeded
from fielddaemon_drivers.fieldspec import FieldSpec, Scan

T = TypeVar("T")


class SpectrometerActions:
    def __init__(
        self,
        settings: SpectrometerSettings,
        subject: Subject,
        spectrometer: Spectrometer,
        procedure: Procedure,
        events: Events,
        recorder: Recorder,
    ) -> None:
        self._settings = settings
        self._spectrometer = spectrometer
        self._procedure = procedure
        self._subject = subject
        self._lamp = SteadyLamp() if RULES[subject].steady_lamp else None
        self._events = events
        self._recorder = recorder

    def step(self, _: Step) -> Reply:
        """For a control with one button. The checks refuse whatever the operator did not mean."""
        if self._procedure.phase.state is State.READY:
            return self.measure(Measure())
        return self.reference(TakeReference())

    def measure(self, command: Measure) -> Reply:
        reply = self._recorder.record(self._capture(), command.sample_id)
        if reply.ok and self._procedure.expiring:
            return reply.model_copy(update={"text": f"{reply.text}\n{EXPIRING}"})
        return reply

    def retake(self, command: Retake) -> Reply:
        position = self._recorder.position_to_retake(command.position)
        return self._recorder.record(self._capture(), retake=position)

    def check(self, _: CheckPanel) -> Reply:
        if (state := self._procedure.phase.state) is not State.READY:
            raise UserError(NEXT_STEP[state])
        reading = self._read()
        if reading.reflectance is None:
            raise UserError(reading.faults[0].reason)
        drift = panel_drift(reading.reflectance)
        holds = abs(drift) <= RULES[self._subject].most_drift
        if not holds:
            self._procedure.void_reference()
        event = self._events.add(
            PanelChecked,
            drift_pct=round(100 * drift, 2),
            reference_age_s=round(reading.reference_age_s or 0, 1),
            holds=holds,
        )
        verdict = "the reference holds" if holds else "take a new reference"
        return Reply.of(event, f"The panel has drifted by {100 * drift:+.1f}%: {verdict}.", ok=holds)

    def _read(self) -> Reading:
        scan = self._spectrometer.call(lambda driver: driver.acquire(self._settings.scans))
        self._procedure.link_is(scan.session)
        return self._procedure.judge(scan)

    def _capture(self) -> Capture:
        reading = self._read()
        age = reading.reference_age_s
        return Capture(
            reading.reflectance,
            reading.faults,
            *pack_reading(reading),
            splices=reading.scan.instrument.splices,
            fields={"reference_age_s": None if age is None else round(age, 1)},
        )

    def reference(self, command: TakeReference) -> Reply:
        """Optimise, dark and white. Without a shutter the dark comes last, on a second command."""
        session = self._spectrometer.call(_connect)
        self._procedure.link_is(session)
        if white := self._procedure.begin_reference(command.already_warm):
            dark = self._dark(session)
        else:
            exposure = self._within(session, FieldSpec.optimise)
            if fault := check_exposure(exposure):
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
        fault = check_reference(reference) or (self._lamp.check(reference) if self._lamp else None)
        self._events.journal.append(replace(reference_entry(reference, fault), time=self._events.clock.now().time))
        if fault:
            self._procedure.void_reference()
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
