"""One connection to the broker, driven by the caller's thread.

Each connection has a new paho client. So paho's own queue never resends anything, and the journal alone
decides what goes out and in what order.
"""

import select
import socket
import ssl
from collections.abc import Iterable

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from fielddaemon.station.interfaces.mqtt.security import BrokerError, explain, read_password, tls_context
from fielddaemon.station.settings.mqtt import MqttSettings

KEEPALIVE_S = 20
MAX_IN_FLIGHT = 20
LARGEST_INCOMING = 65536  # an MQTT 5 broker drops anything larger for us
_PUBLISH_OVERHEAD = 10  # bytes of a PUBLISH packet besides its topic and payload, at most


def cannot_publish(settings: MqttSettings, error: Exception) -> str:
    return f"Cannot publish to the broker at {settings.host}:{settings.port}, {error}."


class Connection:
    def __init__(self, settings: MqttSettings, client_id: str, will: tuple[str, str] | None = None) -> None:
        self.accepted = False
        self._settings = settings
        self._answers: list[tuple[int, ReasonCode]] = []
        self._received: list[MQTTMessage] = []
        self._subscriptions: dict[int | None, str] = {}  # by message id
        self.refused_subscriptions: dict[str, str] = {}  # the reason, by topic; replaced whole, for other threads
        self._unanswered = 0
        self._max_in_flight = MAX_IN_FLIGHT
        self._max_packet: int | None = None
        self._end = "it closed the connection or did not answer: check that it is an MQTT broker"
        self._end += " that accepts the station's cert_file, or needs none" if settings.tls else " without TLS"
        if settings.protocol == "5":
            self._end += ', and set protocol = "3.1.1" if it has no MQTT 5'
        self._client = Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            protocol=MQTTv5 if settings.protocol == "5" else MQTTv311,
            reconnect_on_failure=False,
        )
        self._client.max_inflight_messages = 0  # `room` is the limit
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        if settings.tls:
            self._client.tls_set_context(tls_context(settings))
        if settings.username:
            password = read_password(settings.password_file) if settings.password_file else None
            self._client.username_pw_set(settings.username, password)
        self._client.on_connect = self._on_connect
        self._client.on_subscribe = self._on_subscribe
        self._client.on_publish = lambda _client, _data, mid, code, _props: self._answers.append((mid, code))
        self._client.on_message = lambda _client, _data, message: self._received.append(message)
        limits = None
        if settings.protocol == "5":
            limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            limits.MaximumPacketSize = LARGEST_INCOMING
        try:
            self._client.connect(settings.host, settings.port, KEEPALIVE_S, properties=limits)
            self._socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        except OSError as error:
            raise BrokerError(explain(error, settings.tls)) from error

    @property
    def room(self) -> int:
        """How many more messages the broker takes before it has answered."""
        return self._max_in_flight - self._unanswered if self.accepted else 0

    def fits(self, topic: str, payload: bytes) -> bool:
        """A broker drops the connection over a packet above its limit, which would stop every topic."""
        size = len(topic.encode()) + len(payload) + _PUBLISH_OVERHEAD
        return self._max_packet is None or size <= self._max_packet

    def publish(self, topic: str, payload: bytes, retain: bool) -> int:
        self._unanswered += 1
        return self._client.publish(topic, payload, qos=1, retain=retain).mid

    def subscribe(self, topics: Iterable[str], mark_live_retained: bool) -> None:
        """A message from the broker's store arrives marked as retained, and optionally so does a fresh one."""
        for topic in topics:
            if self._settings.protocol == "5":
                options = SubscribeOptions(qos=1, retainAsPublished=mark_live_retained)
                _, mid = self._client.subscribe(topic, options=options)
            else:
                _, mid = self._client.subscribe(topic, qos=1)
            self._subscriptions[mid] = topic

    def received(self) -> list[MQTTMessage]:
        received, self._received = self._received, []
        return received

    def wait(self, timeout: float, *wakeup: socket.socket) -> None:
        """Exchange packets until something happens, `wakeup` is readable, or the time is up."""
        link = self._socket()
        decrypted = isinstance(link, ssl.SSLSocket) and link.pending()  # which select cannot see
        timeout = 0 if decrypted else max(0, min(timeout, (self._client.keepalive or KEEPALIVE_S) / 4))
        unwritten = [link] if self._client.want_write() else []
        readable, writable, _ = select.select([link, *wakeup], unwritten, [], timeout)
        if decrypted or link in readable:
            self._client.loop_read()
        if writable:
            self._client.loop_write()
        self._client.loop_misc()

    def answers(self) -> list[tuple[int, str | None]]:
        """Each answered message's id, with the broker's reason if it refused."""
        answers, self._answers = self._answers, []
        self._unanswered -= len(answers)
        return [(mid, str(code) if code.is_failure else None) for mid, code in answers]

    def close(self) -> None:
        """Without DISCONNECT, so that the broker publishes the will: stopping and dying look the same."""
        if link := self._client.socket():
            link.close()

    def _socket(self) -> socket.socket:
        link = self._client.socket()
        if not isinstance(link, socket.socket):
            raise BrokerError(self._end)
        return link

    def _on_subscribe(self, _client: Client, _data: object, mid: int, codes: list[ReasonCode], _: object) -> None:
        if codes[0].is_failure:
            self.refused_subscriptions = self.refused_subscriptions | {self._subscriptions[mid]: str(codes[0])}

    def _on_connect(
        self, _client: Client, _data: object, _flags: object, code: ReasonCode, limits: Properties | None
    ) -> None:
        if code == "Unsupported protocol version" and self._settings.protocol == "5":
            self._end = 'it has no MQTT 5: set protocol = "3.1.1" under [mqtt]'
        elif code.is_failure:
            self._end = f'it answered "{code}": check username, password_file and the broker\'s access settings'
        else:
            self.accepted = True
            self._end = "the connection was lost: check the network"
            self._max_in_flight = min(MAX_IN_FLIGHT, getattr(limits, "ReceiveMaximum", MAX_IN_FLIGHT))
            self._max_packet = getattr(limits, "MaximumPacketSize", None)
