"""An MQTT broker inside the demo's process, and a subscriber to it. Real stations use Mosquitto."""

import asyncio
import json
import logging
import queue
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from amqtt.broker import Broker
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from fielddaemon.errors import UserError

HOST = "127.0.0.1"
PROTOCOL = "3.1.1"  # amqtt has no MQTT 5
_PATIENCE_S = 30


@contextmanager
def embedded_broker() -> Iterator[int]:
    """Gives the broker's port, which is on loopback only."""
    # It logs an error for each client that leaves.
    logging.getLogger("amqtt").setLevel(logging.CRITICAL)
    with socket.create_server((HOST, 0)) as probe:
        port: int = probe.getsockname()[1]

    async def serve() -> None:
        broker = Broker(
            {
                "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
            }
        )
        await broker.start()
        started.put(None)
        await asyncio.to_thread(stop.wait)
        await broker.shutdown()

    started: queue.SimpleQueue[Any] = queue.SimpleQueue()
    stop = threading.Event()
    thread = threading.Thread(target=lambda: asyncio.run(serve()), name="broker", daemon=True)
    thread.start()
    try:
        _next(started, "The demo's broker did not start")
        yield port
    finally:
        stop.set()
        thread.join(_PATIENCE_S)


@contextmanager
def subscription(port: int, topic: str) -> Iterator[Callable[[], dict[str, Any]]]:
    """Gives a function that waits for the next message."""
    received: queue.SimpleQueue[Any] = queue.SimpleQueue()
    client = Client(CallbackAPIVersion.VERSION2)
    client.on_subscribe = lambda *_: received.put(None)
    client.on_message = lambda _client, _data, message: received.put(message.payload)
    client.connect(HOST, port)
    client.subscribe(topic, qos=1)
    client.loop_start()
    try:
        _next(received, "The demo's broker did not answer")
        yield lambda: json.loads(_next(received, "No result came over MQTT"))
    finally:
        client.disconnect()
        client.loop_stop()


def _next(source: queue.SimpleQueue[Any], failure: str) -> Any:
    try:
        return source.get(timeout=_PATIENCE_S)
    except queue.Empty:
        raise UserError(f"{failure}: check that no firewall blocks {HOST}, and try again.") from None
