"""One topic's place in the journal. No network here.

One message is in flight at a time. With more, a broker that refused one could take those behind it first.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from fielddaemon.station.interfaces.mqtt.channel import Channel
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.journal.store import Journal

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
        self._resends: deque[int] = deque()
        self._sending = 0  # the seq of the message in flight
        self.rewind()

    def resend_after(self, seq: int) -> None:
        """From any thread. It is noted in the journal at once, so that it holds even if the broker is away."""
        self._journal.mark_delivered(self.topic, min(seq, self.delivered, *self._resends.copy()))
        self._resends.append(seq)

    def unsent(self) -> int:
        # Read first: another thread may move it past an older last_seq.
        delivered = min([*self._resends.copy(), self.delivered])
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
        while self._resends:
            self.delivered = min(self.delivered, self._resends[0])
            self._resends.popleft()
            self._saved = -SAVE_EVERY  # whatever was saved meanwhile is out of date
        last = self._journal.last_seq(self.feed.follows)
        while entries := self._journal.after(self.feed.follows, self.delivered, 1):
            self._sending = entries[0].seq or 0
            if self._sending != self.delivered + 1:
                self._journal.confirm_gap()
            if (payload := self.feed.render(entries[0])) is not None:
                self._in_flight = True
                yield payload
                return
            self.delivered = self._sending
        if self.delivered < last:
            self._journal.confirm_gap()
            self.delivered = last

    def acknowledged(self) -> None:
        super().acknowledged()
        self._in_flight = False
        self.delivered = self._sending

    def save(self, now: bool) -> None:
        if not self._resends and self.delivered - self._saved >= (1 if now else SAVE_EVERY):
            try:
                self._journal.mark_delivered(self.feed.topic, self.delivered)
            except JournalError:
                return  # A full disk must not stop delivery. At worst, a restart repeats messages.
            self._saved = self.delivered
