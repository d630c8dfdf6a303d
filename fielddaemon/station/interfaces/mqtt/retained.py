"""The retained status. It is published on each connection, and then only when it has changed."""

import math
from collections.abc import Callable, Iterator

from fielddaemon.station.interfaces.mqtt.channel import Channel
from fielddaemon.station.messages import Status

# Changes are gathered for this long, which also keeps the status out of a fresh result's way.
DELAY_S = 0.25


class RetainedTopic(Channel):
    retain = True

    def __init__(self, status: Callable[[], Status], topic: str = "status") -> None:
        super().__init__(topic)
        self._status = status
        self.rewind()

    @property
    def busy(self) -> bool:
        return bool(self._told) and not self.proven

    def rewind(self) -> None:
        super().rewind()
        self._told: object = None
        self.due_at = -math.inf

    def may_have_changed(self, now: float) -> None:
        self.due_at = min(self.due_at, now + DELAY_S)

    def take(self, room: int, now: float) -> Iterator[str]:
        if room and now >= max(self.due_at, self.retry_at):
            self.due_at = math.inf
            content, payload = self.compose(self._status())
            if content != self._told:
                self._told = content
                yield payload()

    def compose(self, status: Status) -> tuple[object, Callable[[], str]]:
        """What has to change for a new message, and the message."""
        return status.without_countdowns(), status.to_json
