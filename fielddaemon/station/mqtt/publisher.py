"""The thread that feeds the broker from the journal. Nothing else ever waits for it."""

import logging
import math
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import BrokerStatus, Offline, Status
from fielddaemon.station.mqtt.connection import KEEPALIVE_S, BrokerError, Connection
from fielddaemon.station.mqtt.outbox import Feed, Outbox
from fielddaemon.station.mqtt.settings import MqttSettings

FIRST_RETRY_S, LAST_RETRY_S = 0.25, 5
STATUS_INTERVAL_S = 0.5
LINGER_S = 1  # on stopping, for acknowledgements that are on their way

log = logging.getLogger(__name__)


class Publisher:
    """Feeds come in order of urgency: one sends only while those before it have nothing in flight."""

    def __init__(
        self, station: str, settings: MqttSettings | None, journal: Journal, feeds: Sequence[Feed]
    ) -> None:
        self._station = station
        self._settings = settings
        self._outboxes = [Outbox(feed, journal) for feed in feeds]
        self._connected = False
        self._problem: str | None = None
        self._stopping = threading.Event()
        self._wakeup, self._waker = socket.socketpair()
        self._wakeup.setblocking(False)
        self._waker.setblocking(False)

    def wake(self) -> None:
        """From any thread: the journal or the status has changed."""
        with suppress(OSError):  # a full buffer holds wake-ups enough
            self._waker.send(b"!")

    def status(self) -> BrokerStatus:
        return BrokerStatus(
            configured=self._settings is not None,
            connected=self._connected,
            problem=self._problem,
            unsent={outbox.feed.topic: outbox.unsent() for outbox in self._outboxes},
            refused={outbox.feed.topic: why for outbox in self._outboxes if (why := outbox.refusal)},
        )

    @contextmanager
    def running(self, status: Callable[[], Status]) -> Iterator[None]:
        # A daemon, since looking up a name or connecting cannot be interrupted.
        thread = threading.Thread(target=self._stay_connected, args=(status,), name="mqtt", daemon=True)
        with self._wakeup, self._waker:
            thread.start()
            try:
                yield
            finally:
                self._stopping.set()
                self.wake()
                thread.join(LINGER_S + 1)

    def _stay_connected(self, status: Callable[[], Status]) -> None:
        if (settings := self._settings) is None:
            return
        broker = f"the broker at {settings.host}:{settings.port}"
        will = (self._topic("status"), Offline(station=self._station).to_json())
        pause = FIRST_RETRY_S
        while not self._stopping.is_set():
            began = time.monotonic()
            try:
                with closing(Connection(settings, f"fielddaemon-{self._station}", will)) as connection:
                    while not connection.accepted and not self._stopping.is_set():
                        self._wait(connection, KEEPALIVE_S)
                    if connection.accepted:
                        log.info("Connected to %s.", broker)
                        self._connected, self._problem = True, None
                        self._deliver(connection, status)
            except Exception as error:  # whatever went wrong, a new connection starts from the journal
                problem = f"Cannot publish to {broker}, {error}."
                if problem != self._problem and not self._stopping.is_set():
                    log.warning(problem, exc_info=not isinstance(error, BrokerError))
                self._problem = problem
            self._connected = False
            pause = FIRST_RETRY_S if time.monotonic() - began > KEEPALIVE_S else min(2 * pause, LAST_RETRY_S)
            self._stopping.wait(pause)

    def _deliver(self, connection: Connection, status: Callable[[], Status]) -> None:
        in_flight: dict[int, tuple[Outbox, int]] = {}
        told: dict[str, Any] = {}
        status_at, stop_at = 0.0, math.inf
        for outbox in self._outboxes:
            outbox.rewind()
        while True:
            now = time.monotonic()
            if self._stopping.is_set():
                stop_at = min(stop_at, now + LINGER_S)
            if now >= status_at and connection.room:
                status_at, current = math.inf, status()
                if (news := current.news()) != told:
                    told = news
                    connection.publish(self._topic("status"), current.to_json().encode(), retain=True)
            self._send(connection, in_flight, now)
            for outbox in self._outboxes:
                outbox.save()
            if now >= stop_at or (self._stopping.is_set() and not in_flight):
                return
            # A time that has passed is waiting for an answer from the broker, which ends the wait anyway.
            times = [status_at, stop_at, *(outbox.retry_at or math.inf for outbox in self._outboxes)]
            woken = self._wait(connection, min(at for at in [*times, now + KEEPALIVE_S] if at > now) - now)
            if self._settle(connection, in_flight) or woken:
                status_at = min(status_at, time.monotonic() + STATUS_INTERVAL_S)

    def _send(self, connection: Connection, in_flight: dict[int, tuple[Outbox, int]], now: float) -> None:
        for outbox in self._outboxes:
            topic = self._topic(outbox.feed.topic)
            try:
                for seq, text in outbox.take(connection.room, now):
                    if not connection.fits(topic, payload := text.encode()):
                        raise ValueError("Packet too large")
                    in_flight[connection.publish(topic, payload)] = outbox, seq
            except Exception as error:  # an entry that cannot be read or sent holds up only its own topic
                self._refuse(outbox, str(error), in_flight)
            if outbox.busy:
                return

    def _settle(self, connection: Connection, in_flight: dict[int, tuple[Outbox, int]]) -> bool:
        """Apply the broker's answers, and say whether any concerned the journal."""
        before = len(in_flight)
        for mid, refusal in connection.answers():
            if mid in in_flight:
                outbox, seq = in_flight.pop(mid)
                if refusal is None:
                    outbox.acknowledged(seq)
                else:
                    self._refuse(outbox, refusal, in_flight)
        return len(in_flight) < before

    def _refuse(self, outbox: Outbox, reason: str, in_flight: dict[int, tuple[Outbox, int]]) -> None:
        outbox.refused(reason, time.monotonic())
        for mid in [mid for mid, (owner, _) in in_flight.items() if owner is outbox]:
            del in_flight[mid]

    def _wait(self, connection: Connection, timeout: float) -> bool:
        connection.wait(self._wakeup, timeout)
        try:
            return bool(self._wakeup.recv(4096))
        except BlockingIOError:
            return False

    def _topic(self, name: str) -> str:
        return f"fielddaemon/{self._station}/{name}"
