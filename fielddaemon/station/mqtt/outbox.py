"""One topic's place in the journal, and its messages that await the broker's answer. No network here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.store import Journal, JournalError
from fielddaemon.station.mqtt.channel import Channel


@dataclass(frozen=True)
class Feed:
    """An MQTT topic that follows one of the journal's. Where `render` gives None, nothing is published."""

    topic: str
    follows: str
    window: int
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
        self._in_flight: dict[int, bool] = {}  # seq: acknowledged

    @property
    def busy(self) -> bool:
        return bool(self._in_flight)

    def take(self, room: int, now: float) -> Iterator[tuple[int, str]]:
        # One message tries the topic, so that a refusal is known before a later one can overtake it.
        window = self.feed.window if self.proven else 1
        while now >= self.retry_at and (limit := min(room, window - len(self._in_flight))) > 0:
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
        super().acknowledged(seq)
        self._in_flight[seq] = True
        self._advance()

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
