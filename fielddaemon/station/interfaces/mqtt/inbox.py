"""What comes in over MQTT, and the `reply` topic. Replies wait in memory: a sender who hears none sends again."""

import json
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress

from fielddaemon.errors import UserError
from fielddaemon.station.commands.definitions import MAX_BYTES, Command, TopicEstimate
from fielddaemon.station.commands.table import parse_command
from fielddaemon.station.inputs.factor_topics import FactorTopics
from fielddaemon.station.interfaces.mqtt.channel import Channel
from fielddaemon.station.interfaces.mqtt.connection import Connection
from fielddaemon.station.messages import CommandReply, Reply

MOST_REPLIES = 100
MOST_WAITING = 8  # of the station's queue, so that a flood leaves room for the operator
_BUSY = "The station has too many commands waiting: try again when it has caught up."
_RETAINED = "A retained command never runs: clear it from the broker, and send commands without the retain flag."


class Inbox(Channel):
    def __init__(
        self, station: str, commands: bool, factors: FactorTopics, submit: Callable[[Command], Future[Reply]]
    ) -> None:
        super().__init__("reply")
        self._station = station
        self._command_topics = [f"fielddaemon/{station}/command"] if commands else []
        self._factors = factors
        self._enqueue = submit
        self._waiting: list[Future[Reply]] = []
        self._replies: deque[str] = deque(maxlen=MOST_REPLIES)

    @property
    def busy(self) -> bool:
        return False

    def take(self, room: int, now: float) -> Iterator[str]:
        # Half the room at most, so that a flood of commands leaves some for results.
        for _ in range(min((room + 1) // 2, len(self._replies)) if now >= self.retry_at else 0):
            yield self._replies.popleft()

    def subscribe(self, connection: Connection) -> None:
        connection.subscribe(self._command_topics, mark_live_retained=True)
        connection.subscribe(self._factors.topics, mark_live_retained=False)

    def read(self, connection: Connection, wake: Callable[[], None]) -> None:
        for message in connection.received():
            if message.topic in self._command_topics:
                if message.payload:  # an empty one only clears a retained command
                    self._command(bytes(message.payload), message.retain, wake)
            # A value from the broker's store is of unknown age.
            elif not message.retain and self._factors.heard(message.topic, bytes(message.payload)):
                with suppress(UserError):  # an estimate that is still waiting will use the new value
                    self._submit(TopicEstimate())

    def _submit(self, command: Command) -> Future[Reply]:
        self._waiting = [outcome for outcome in self._waiting if not outcome.done()]
        if len(self._waiting) >= MOST_WAITING:
            raise UserError(_BUSY)
        self._waiting.append(outcome := self._enqueue(command))
        return outcome

    def _command(self, payload: bytes, retained: bool, wake: Callable[[], None]) -> None:
        def answer(reply: Reply) -> None:
            fields = reply.model_dump(include={"ok", "text", "message"})
            fields["stale"] = reply.stale or None
            self._replies.append(CommandReply(station=self._station, id=_id_in(payload), **fields).to_json())
            wake()

        try:
            if retained:
                raise UserError(_RETAINED)
            self._submit(parse_command(payload)).add_done_callback(lambda outcome: answer(outcome.result()))
        except UserError as error:
            answer(Reply(ok=False, text=str(error)))


def _id_in(payload: bytes) -> str | None:
    """Even a command that is refused is answered under its id."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        if isinstance(found := json.loads(payload[:MAX_BYTES])["id"], str) and found.isprintable():
            return found
    return None
