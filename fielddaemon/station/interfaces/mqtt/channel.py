"""What the publisher knows of each topic: whether the broker takes it, and when to try it again."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

# Some brokers hang up after each refusal, which interrupts every topic, so the attempts thin out.
FIRST_RETRY_S, LAST_RETRY_S = 2.0, 60.0

log = logging.getLogger(__name__)


class Channel(ABC):
    retain = False

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.refusal: str | None = None
        self.proven = False  # the broker has taken a message of this topic on this connection
        self.retry_at = -math.inf
        self._pause = FIRST_RETRY_S

    @property
    @abstractmethod
    def busy(self) -> bool:
        """Whether less urgent topics have to wait."""

    @abstractmethod
    def take(self, room: int, now: float) -> Iterator[str]:
        """Up to `room` messages. One is in flight from the moment that it is yielded."""

    def address(self, prefix: str) -> str:
        return prefix + self.topic

    def rewind(self) -> None:
        """Forget what is in flight."""
        self.proven = False

    def acknowledged(self) -> None:
        self.proven, self.refusal, self._pause = True, None, FIRST_RETRY_S

    def refused(self, reason: str, now: float) -> None:
        if reason != self.refusal:
            log.warning("Cannot publish on %s (%s): check the broker's rules and limits.", self.topic, reason)
        self.refusal, self.retry_at = reason, now + self._pause
        self._pause = min(2 * self._pause, LAST_RETRY_S)
        self.rewind()
