"""Delivery over one connection: which topic sends next, and what each answer means."""

import time
from collections.abc import Sequence

from fielddaemon.station.interfaces.mqtt.channel import Channel
from fielddaemon.station.interfaces.mqtt.connection import Connection


class Session:
    """Channels come in order of urgency: one sends only while none before it is busy."""

    def __init__(self, connection: Connection, prefix: str, channels: Sequence[Channel]) -> None:
        self._connection = connection
        self._prefix = prefix
        self._channels = channels
        self._just_refused = False
        self.in_flight: dict[int, Channel] = {}  # by message id, oldest first
        for channel in channels:
            channel.rewind()

    def send(self, now: float) -> None:
        for channel in self._channels:
            self._send_from(channel, now)
            if channel.busy:
                return

    def _send_from(self, channel: Channel, now: float) -> None:
        topic = channel.address(self._prefix)
        try:
            for text in channel.take(self._connection.room, now):
                if not self._connection.fits(topic, payload := text.encode()):
                    raise ValueError("Packet too large")
                self.in_flight[self._connection.publish(topic, payload, channel.retain)] = channel
        except Exception as error:  # an entry that cannot be read or sent holds up only its own topic
            self._refuse(channel, str(error))

    def settle(self) -> bool:
        """Apply the broker's answers, and say whether there were any."""
        answers = self._connection.answers()
        for mid, refusal in answers:
            self._just_refused = refusal is not None
            if mid in self.in_flight:
                channel = self.in_flight.pop(mid)
                if refusal is None:
                    channel.acknowledged()
                else:
                    self._refuse(channel, refusal)
        return bool(answers)

    def blame_a_topic(self) -> bool:
        """After a hang-up: was it over one topic? That one then rests, or it would block the others for ever.

        Mosquitto 2.0.11 hangs up after refusing a message, and other brokers do so in place of refusing it.
        """
        if self._just_refused:
            return True
        for channel in self.in_flight.values():
            if not channel.proven:
                self._refuse(channel, "The broker hung up")
                return True
        return False

    def _refuse(self, channel: Channel, reason: str) -> None:
        channel.refused(reason, time.monotonic())
        self.in_flight = {mid: sent for mid, sent in self.in_flight.items() if sent is not channel}
