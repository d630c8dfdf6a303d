"""One topic's place in the journal, and its messages that await the broker's answer. No network here."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.store import Journal, JournalError

RETRY_REFUSED_S = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Feed:
    """An MQTT topic that follows one of the journal's. Where `render` gives None, nothing is published."""

    topic: str
    follows: str
    window: int
    render: Callable[[Entry], str | None] = attrgetter("message")


class Outbox:
    def __init__(self, feed: Feed, journal: Journal) -> None:
        self.feed = feed
        self._journal = journal
        self.delivered = self._saved = journal.delivered(feed.topic)
        self.refusal: str | None = None
        self.rewind()

    def unsent(self) -> int:
        delivered = self.delivered  # read first: another thread may move it past an older last_seq
        return self._journal.last_seq(self.feed.follows) - delivered

    def rewind(self, retry_at: float | None = None) -> None:
        """Forget what is in flight, and go on from the last acknowledgement."""
        self.retry_at = retry_at
        self._in_flight: dict[int, bool] = {}  # seq: acknowledged
        # One message tries the topic, so that a refusal is known before a later one can overtake it.
        self._window = 1

    @property
    def busy(self) -> bool:
        return bool(self._in_flight)

    def take(self, room: int, now: float) -> Iterator[tuple[int, str]]:
        """The next messages, by seq. Each counts as in flight from the moment that it is yielded."""
        if self.retry_at is not None and now < self.retry_at:
            return
        self.retry_at = None
        while (limit := min(room, self._window - len(self._in_flight))) > 0:
            entries = self._journal.after(self.feed.follows, self.delivered + len(self._in_flight), limit)
            for entry in entries:
                seq = self.delivered + len(self._in_flight) + 1
                payload = self.feed.render(entry)
                self._in_flight[seq] = payload is None
                if payload is None:
                    self._advance()
                else:
                    room -= 1
                    yield seq, payload
            if len(entries) < limit:
                return

    def acknowledged(self, seq: int) -> None:
        self._in_flight[seq] = True
        self._window = self.feed.window
        self.refusal = None
        self._advance()

    def refused(self, reason: str, now: float) -> None:
        if reason != self.refusal:
            log.warning(
                "Messages on %s are kept in the journal, since they were refused: %s.",
                self.feed.topic,
                reason,
            )
        self.refusal = reason
        self.rewind(retry_at=now + RETRY_REFUSED_S)

    def save(self) -> None:
        if self.delivered != self._saved:
            try:
                self._journal.mark_delivered(self.feed.topic, self.delivered)
            except JournalError:
                return  # A full disk must not stop delivery. At worst, a restart repeats messages.
            self._saved = self.delivered

    def _advance(self) -> None:
        while self._in_flight.get(self.delivered + 1):
            del self._in_flight[self.delivered + 1]
            self.delivered += 1
