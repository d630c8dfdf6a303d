"""The leaves of this run of the station, with which a new one is compared."""

from collections.abc import Collection

from fielddaemon.station.procedure.placement import MOST_PEERS, LeafLevels
from fielddaemon.station.procedure.readings import Curve
from fielddaemon.station.procedure.repeats import same_spectrum


class RecentLeaves:
    def __init__(self) -> None:
        self._sound: dict[str, LeafLevels] = {}  # by result id, oldest first
        self._last: tuple[str, str, Curve] | None = None  # its sample's key, its result's id, and its reflectance

    @property
    def sound(self) -> list[LeafLevels]:
        return list(self._sound.values())

    def add(self, key: str, result_id: str, reflectance: Curve, is_sound: bool) -> None:
        self._last = key, result_id, reflectance
        if is_sound:
            self.vouch_for_last(key)

    def vouch_for_last(self, key: str) -> None:
        """A doubted leaf that the operator keeps counts as sound, so that a new crop is doubted only once."""
        if self._last and self._last[0] == key:
            self._sound = dict([*self._sound.items(), (self._last[1], LeafLevels.of(self._last[2]))][-MOST_PEERS:])

    def forget(self, result_ids: Collection[str]) -> None:
        self._sound = {name: levels for name, levels in self._sound.items() if name not in result_ids}
        if self._last and self._last[1] in result_ids:
            self._last = None

    def is_last_again(self, reflectance: Curve | None, key: str | None) -> bool:
        """Whether this spectrum, which is for the sample `key`, is the one just accepted for another."""
        return bool(reflectance and self._last and self._last[0] != key and same_spectrum(reflectance, self._last[2]))
