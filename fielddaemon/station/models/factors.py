"""Models that take factors, such as the weather: the latest value of each, and estimates from them."""

import json
import logging
import math
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from fielddaemon.errors import UserError
from fielddaemon.station.commands import Estimate
from fielddaemon.station.messages import Reply, Result, since
from fielddaemon.station.models.predictor import Estimates
from fielddaemon.station.models.settings import FactorSettings
from fielddaemon.station.models.shelf import Shelf
from fielddaemon.station.samples.events import Events

if TYPE_CHECKING:
    from fielddaemon_models.runtime.info import Factor

ESTIMATE = "estimate"
SHORTEST_GAP_S = 1  # between estimates that topics bring about, so that a chatty sensor cannot fill the disk

log = logging.getLogger(__name__)


class Factors:
    """Names match whatever their case, as they do in tables."""

    def __init__(
        self, settings: Mapping[str, FactorSettings], shelf: Shelf, events: Events, clock: Callable[[], float]
    ) -> None:
        self._settings = {name.casefold(): each for name, each in settings.items()}
        self._shelf = shelf
        self._events = events
        self._clock = clock
        self._lock = threading.Lock()
        self._latest: dict[str, tuple[float | str, float]] = {}  # the value, and when it came
        self._renewed: set[str] = set()  # by their topics, since the last estimate
        self._due_at = -math.inf
        self._unreadable: set[str] = set()
        self.topics = {each.topic for each in settings.values() if each.topic}

    def needed(self) -> dict[str, "Factor"]:
        return {factor.name.casefold(): factor for model in self._shelf.models for factor in model.info.factors}

    def heard(self, topic: str, payload: bytes) -> bool:
        """From the MQTT thread. An estimate is due when every topic has spoken, or one has again."""
        needed, now = self.needed(), self._clock()
        fed = {name: each for name, each in self._settings.items() if each.topic and name in needed}
        names = {name for name, each in fed.items() if each.topic == topic}
        with self._lock:
            for name in names:
                try:
                    self._latest[name] = _value(needed[name], _extract(payload, fed[name].field)), now
                    self._unreadable.discard(name)
                except (UserError, ValueError, LookupError, TypeError, RecursionError):
                    # The sensor has failed, so its last value no longer stands for the present.
                    self._latest.pop(name, None)
                    if name not in self._unreadable:
                        log.warning("A message on %s holds no value for %s: check its field.", topic, name)
                    self._unreadable.add(name)
            again = bool(names & self._renewed)
            self._renewed |= names
            if due := bool(names) and (again or self._renewed >= set(fed)) and now >= self._due_at:
                self._renewed, self._due_at = set(), now + SHORTEST_GAP_S
        return due

    def estimate(self, command: Estimate) -> Reply:
        if not (needed := self.needed()):
            raise UserError("No model here takes factors: train one with --factors, and load it.")
        now, entered = self._clock(), {}
        for name, value in command.factors.items():
            if name.casefold() not in needed:
                known = ", ".join(factor.name for factor in needed.values())
                raise UserError(f"No model takes the factor {name}: choose from {known}.")
            entered[name.casefold()] = _value(needed[name.casefold()], value), now
        with self._lock:
            self._latest |= entered
            fresh = {
                name: value
                for name, (value, at) in self._latest.items()
                if name in needed and now - at <= 60 * self._settings.get(name, FactorSettings()).stale_minutes
            }
        estimates = Estimates()
        for model in self._shelf.models:
            names = [factor.name for factor in model.info.factors]
            if any(name.casefold() not in fresh for name in names):
                estimates.withhold(model, "stale_input")
            elif names:
                estimates.add(model, model.predict_factors({name: [fresh[name.casefold()]] for name in names}))
        return self._record(command.sample_id, estimates, needed, fresh)

    def _record(
        self, sample_id: str | None, estimates: Estimates, needed: dict[str, "Factor"], fresh: dict[str, float | str]
    ) -> Reply:
        stale = ", ".join(factor.name for name, factor in needed.items() if name not in fresh)
        reason = f"There is no fresh value of {stale}: check its sensor, or enter it by hand." if stale else None
        accepted = any(name.startswith("flags_") and flags != "stale_input" for name, flags in estimates.fields.items())
        heading = self._events.heading("result")
        heading |= {f"factor_{needed[name].name}": value for name, value in fresh.items()}
        result = Result(
            sample_id=sample_id or f"estimate-{heading['seq']}",
            accepted=accepted,
            flags=";".join(estimates.flags),
            reason=reason,
            subject="factors",
            **heading | estimates.fields,
        )
        self._events.append(ESTIMATE, "result", result)
        if reason and not accepted:
            return Reply.of(result, since("The estimate is withheld", reason), ok=False)
        return Reply.of(result, "; ".join(estimates.words), tone="withheld" if estimates.withheld else "accepted")


def _extract(payload: bytes, field: str | None) -> object:
    if field is None:
        return payload.decode().strip().strip('"')
    found = json.loads(payload)
    for key in [field] if field in found else field.split("."):
        found = found[key]
    return found


def _value(factor: "Factor", given: object) -> float | str:
    if factor.levels:
        return f"{given:g}" if isinstance(given, float) else str(given)[:200]
    try:
        if math.isfinite(number := float(str(given))):
            return number
    except ValueError:
        pass
    raise UserError(f"The factor {factor.name} is a number, and {given} is not: write it with a decimal point.")
