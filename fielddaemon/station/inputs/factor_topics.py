"""Factors that arrive on MQTT topics. Only the MQTT thread calls this."""

import json
import logging
import math
from collections.abc import Callable

from fielddaemon.errors import UserError
from fielddaemon.station.models.factors import FactorValues

SHORTEST_GAP_S = 1  # between estimates that topics bring about, so that a chatty sensor cannot fill the disk

log = logging.getLogger(__name__)


class FactorTopics:
    def __init__(self, values: FactorValues, clock: Callable[[], float]) -> None:
        self._values = values
        self._clock = clock
        self._renewed: set[str] = set()  # since the last estimate
        self._due_at = -math.inf
        self._unreadable: set[str] = set()
        self.topics = {each.topic for each in values.settings.values() if each.topic}

    def heard(self, topic: str, payload: bytes) -> bool:
        """Whether an estimate is due: when every topic has spoken, or one has again."""
        needed, now = self._values.needed(), self._clock()
        fed = {name: each for name, each in self._values.settings.items() if each.topic and name in needed}
        names = {name for name, each in fed.items() if each.topic == topic}
        for name in names:
            try:
                self._values.enter({name: _extract(payload, fed[name].field)})
                self._unreadable.discard(name)
            except (UserError, ValueError, LookupError, TypeError, RecursionError):
                # The sensor has failed, so its last value no longer stands for the present.
                self._values.forget(name)
                if name not in self._unreadable:
                    log.warning("A message on %s holds no value for %s: check its field.", topic, name)
                self._unreadable.add(name)
        again = bool(names & self._renewed)
        self._renewed |= names
        if due := bool(names) and (again or self._renewed >= set(fed)) and now >= self._due_at:
            self._renewed, self._due_at = set(), now + SHORTEST_GAP_S
        return due


def _extract(payload: bytes, field: str | None) -> object:
    if field is None:
        return payload.decode().strip().strip('"')
    found = json.loads(payload)
    for key in [field] if field in found else field.split("."):
        found = found[key]
    return found
