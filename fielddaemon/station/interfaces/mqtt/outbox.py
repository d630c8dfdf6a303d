"""One topic's place in the journal. No network here.

One message is in flight at a time. With more, a broker that refused one could take those behind it first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from fielddaemon.station.interfaces.mqtt.channel import Channel
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.store import Journal, JournalError

SAVE_EVERY = 32  # messages of a backlog, which spares the card; a crash repeats at most these


@dataclass(frozen=True)
class Feed:
    """An MQTT topic that follows one of the journal's. Where `render` gives None, nothing is published."""

    topic: str
    follows: str
    render: Callable[[Entry], str | None] = attrgetter("message")


class Outbox(Channel):
    def __init__(self, feed: Feed, journal: Journal) -> None:
        super().__init__(feed.topic)
        self.feed = feed
        self._journal = journal
        self.delivered = self._saved = journal.delivered(feed.topic)
        self.rewind()

    def unsent(self) -> int:
        delivered = self.delivered  # read first: another thread may move it past an older last_seq
        return self._journal.last_seq(self.feed.follows) - delivered

    def rewind(self) -> None:
        super().rewind()
        self._in_flight = False

    @property
    def busy(self) -> bool:
        return self._in_flight

    def take(self, room: int, now: float) -> Iterator[str]:
        if self._in_flight or room < 1 or now < self.retry_at:
            return
        while entries := self._journal.after(self.feed.follows, self.delivered, 1):
            if (payload := self.feed.render(entries[0])) is not None:
                self._in_flight = True
                yield payload
                return
            self.delivered += 1

    def acknowledged(self) -> None:
        super().acknowledged()
        self._in_flight = False
        self.delivered += 1

    def save(self, now: bool) -> None:
        if self.delivered - self._saved >= (1 if now else SAVE_EVERY):
            try:
                self._journal.mark_delivered(self.feed.topic, self.delivered)
            except JournalError:
                return  # A full disk must not stop delivery. At worst, a restart repeats messages.
            self._saved = self.delivered
