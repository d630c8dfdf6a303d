"""The thread that feeds the broker from the journal. Nothing else ever waits for it."""

import logging
import math
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from fielddaemon.errors import UserError
from fielddaemon.station.interfaces.mqtt.channel import Channel
from fielddaemon.station.interfaces.mqtt.connection import KEEPALIVE_S, Connection, cannot_publish
from fielddaemon.station.interfaces.mqtt.home_assistant import Discovery
from fielddaemon.station.interfaces.mqtt.inbox import Inbox
from fielddaemon.station.interfaces.mqtt.outbox import Feed, Outbox
from fielddaemon.station.interfaces.mqtt.retained import RetainedTopic
from fielddaemon.station.interfaces.mqtt.security import BrokerError
from fielddaemon.station.interfaces.mqtt.session import Session
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import BrokerStatus, Offline, Status
from fielddaemon.station.settings.mqtt import MqttSettings

FIRST_PAUSE_S, LAST_PAUSE_S = 0.1, 5  # between attempts to connect
# The thread counts as hung after so long without coming round. Looking up a name can take most of a minute.
HUNG_AFTER_S, HUNG_AFTER_CONNECTING_S = 30, 120
LINGER_S = 1  # on stopping, for acknowledgements that are on their way

log = logging.getLogger(__name__)


class Publisher:
    def __init__(
        self,
        station: str,
        settings: MqttSettings,
        journal: Journal,
        feeds: Sequence[Feed],
        status: Callable[[], Status],
        inbox: Inbox | None = None,
        changed: Callable[[], None] = lambda: None,
    ) -> None:
        """`changed` is called when the broker's part of the status may have changed."""
        self._inbox = inbox
        self._changed = changed
        self._station = station
        self._prefix = f"fielddaemon/{station}/"
        self._settings = settings
        self._retained = [RetainedTopic(status), *([Discovery(station, status)] if settings.home_assistant else [])]
        self._outboxes = [Outbox(feed, journal) for feed in feeds]
        self._channels: list[Channel] = [*self._retained, *self._outboxes]
        if inbox:
            self._channels.insert(len(self._retained) + 1, inbox)  # replies go after results, and before the bulk
        self._connected = False
        self._unheard: dict[str, str] = {}  # subscriptions that the broker refused
        self._problem: str | None = None
        self._hung_at = math.inf
        self._stopping = threading.Event()
        self._wakeup, self._waker = socket.socketpair()
        self._wakeup.setblocking(False)
        self._waker.setblocking(False)

    def wake(self) -> None:
        """From any thread: the journal or the status has changed."""
        with suppress(OSError):  # a full buffer holds wake-ups enough
            self._waker.send(b"!")

    def resend_after(self, seqs: Mapping[str, int]) -> None:
        """From any thread. `seqs` is by the journal's topic."""
        for outbox in self._outboxes:
            outbox.resend_after(seqs[outbox.feed.follows])
        self.wake()

    def is_hung(self) -> bool:
        """Or dead."""
        return time.monotonic() > self._hung_at

    def status(self) -> BrokerStatus:
        return BrokerStatus(
            configured=True,
            connected=self._connected,
            problem=self._problem,
            unsent={outbox.topic: outbox.unsent() for outbox in self._outboxes},
            refused={channel.topic: why for channel in self._channels if (why := channel.refusal)} | self._unheard,
        )

    @contextmanager
    def running(self) -> Iterator[None]:
        # A daemon, since looking up a name or connecting cannot be interrupted.
        thread = threading.Thread(target=self._stay_connected, name="mqtt", daemon=True)
        with self._wakeup, self._waker:
            thread.start()
            try:
                yield
            finally:
                self._stopping.set()
                self.wake()
                thread.join(LINGER_S + 1)

    def _stay_connected(self) -> None:
        settings = self._settings
        broker = f"the broker at {settings.host}:{settings.port}"
        will = (self._retained[0].address(self._prefix), Offline(station=self._station).to_json())
        pause, logged = FIRST_PAUSE_S, None
        while not self._stopping.is_set():
            began, session = time.monotonic(), None
            self._hung_at = began + HUNG_AFTER_CONNECTING_S
            try:
                with closing(Connection(settings, f"fielddaemon-{self._station}", will)) as connection:
                    while not connection.accepted:
                        self._wait(connection, KEEPALIVE_S)
                        if self._stopping.is_set():
                            return
                    if logged != broker:
                        log.info("Connected to %s.", logged := broker)
                    if self._inbox:
                        self._inbox.subscribe(connection)
                    self._connected, self._problem = True, None
                    self._deliver(connection, session := Session(connection, self._prefix, self._channels))
            except Exception as error:  # whatever went wrong, a new connection starts from the journal
                self._connected = False
                for outbox in self._outboxes:
                    outbox.save(now=True)
                if session and session.blame_a_topic():
                    pause = FIRST_PAUSE_S
                else:
                    lasted = session and time.monotonic() - began > KEEPALIVE_S
                    pause = FIRST_PAUSE_S if lasted else min(2 * pause, LAST_PAUSE_S)
                    self._problem = cannot_publish(settings, error)
                    if logged != self._problem and not self._stopping.is_set():
                        log.warning(logged := self._problem, exc_info=not isinstance(error, BrokerError | UserError))
                self._changed()
                self._stopping.wait(pause)

    def _deliver(self, connection: Connection, session: Session) -> None:
        stop_at = math.inf
        while True:
            now = time.monotonic()
            if self._stopping.is_set():
                stop_at = min(stop_at, now + LINGER_S)
            session.send(now)
            for outbox in self._outboxes:
                outbox.save(now=stop_at < math.inf or not session.in_flight)
            if now >= stop_at or (stop_at < math.inf and not session.in_flight):
                return
            # Whatever is overdue is waiting for an answer from the broker, which ends the wait anyway.
            times = [stop_at, *(each.due_at for each in self._retained), *(each.retry_at for each in self._channels)]
            woken = self._wait(connection, min(at for at in times if at > now) - now)
            if self._inbox:
                self._inbox.read(connection, self.wake)
            if settled := session.settle() | self._note_subscriptions(connection):
                self._changed()
            if settled or woken:
                for topic in self._retained:
                    topic.may_have_changed(time.monotonic())

    def _note_subscriptions(self, connection: Connection) -> bool:
        refused = {topic.removeprefix(self._prefix): why for topic, why in connection.refused_subscriptions.items()}
        for topic in refused.keys() - self._unheard.keys():
            log.warning("Cannot subscribe to %s (%s): check the broker's rules, then restart.", topic, refused[topic])
        changed, self._unheard = refused != self._unheard, refused
        return changed

    def _wait(self, connection: Connection, timeout: float) -> bool:
        self._hung_at = time.monotonic() + HUNG_AFTER_S
        connection.wait(timeout, self._wakeup)
        try:
            return bool(self._wakeup.recv(4096))
        except BlockingIOError:
            return False
