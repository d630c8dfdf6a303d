"""The simulator's TCP server: one thread to accept, and one for each connection."""

import os
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fielddaemon_drivers.errors import DriverError
from fielddaemon_drivers.fieldspec.protocol import TRIGGER
from fielddaemon_drivers.simulator.control import HOST, PREFIX, serve_control
from fielddaemon_drivers.simulator.faults import Fault
from fielddaemon_drivers.simulator.firmware import ABORTED, Firmware
from fielddaemon_drivers.simulator.optics import Conditions
from fielddaemon_drivers.simulator.scene import Leaves, Stage


class Simulator:
    """A FieldSpec on a loopback port (0 picks a free one). Its methods may be called from any thread.

    with Simulator(Leaves(ids, wavelengths, reflectance), conditions=Conditions(noise=0)) as simulator:
        simulator.show("empty")
        simulator.conditions.cooler_alarm = True
        simulator.inject(Fault("cut"))
    """

    def __init__(self, leaves: Leaves, port: int = 0, conditions: Conditions | None = None, seed: int = 0) -> None:
        self.port = port
        self.stage = Stage(leaves)
        self.conditions = conditions or Conditions()
        self.commands: deque[str] = deque(maxlen=1000)  # the latest that were received
        self._firmware = Firmware(self.stage, self.conditions, seed)
        self._faults: list[Fault] = []
        self._powered = True
        self._lock = threading.RLock()  # held while state changes or a reply is being sent
        self._acceptor: threading.Thread | None = None
        self._connections: dict[socket.socket, threading.Thread] = {}
        self._client: socket.socket | None = None  # the one connection that drives the instrument

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> Self:
        """Listen. After `stop` it takes the same port again, and keeps its place in the leaves."""
        try:
            listener = socket.create_server((HOST, self.port))
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise DriverError(f"Cannot listen on port {self.port} ({cause}): choose another.") from error
        self.port = listener.getsockname()[1]
        self._acceptor = threading.Thread(target=self._accept, args=[listener], daemon=True)
        self._acceptor.start()
        return self

    def stop(self) -> None:
        acceptor, self._acceptor = self._acceptor, None
        if acceptor is None:
            return
        with suppress(OSError):  # closing a listener does not end its accept() on every system
            socket.create_connection((HOST, self.port)).close()
        acceptor.join()
        for connection, thread in self._connections.copy().items():
            _shut(connection)
            thread.join()

    def show(self, scene: str, leaf: str | int | NDArray[np.float64] | None = None) -> None:
        """Put one of SCENES before the fibre until further notice.

        `leaf` is an ID, a row, or 2151 values of reflectance. Without it, the scene `leaf` shows the next
        leaf at each scan. With `auto`, it is the ID or row to go on from.
        """
        with self._lock:
            self.stage.show(scene, leaf)

    def inject(self, fault: Fault) -> None:
        """Queue a fault. One strikes each reply, in order."""
        with self._lock:
            self._faults.append(replace(fault))

    def press_trigger(self) -> bool:
        """False if the press went nowhere: there is no client, or it has not re-armed the trigger."""
        with self._lock, suppress(OSError):
            if self._client and self._firmware.trigger_armed:
                self._firmware.trigger_armed = False
                self._client.sendall(TRIGGER)
                return True
        return False

    def power(self, on: bool) -> None:
        """While off, it hangs up on every command, but can still be steered through its port."""
        self._powered = on
        if not on and (client := self._client):
            _shut(client)

    def _accept(self, listener: socket.socket) -> None:
        with listener:
            while True:
                connection, _ = listener.accept()
                if self._acceptor is None:
                    connection.close()
                    return
                thread = threading.Thread(target=self._converse, args=[connection], daemon=True)
                self._connections[connection] = thread
                thread.start()

    def _converse(self, connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                # Real greetings are 47 bytes plus address and port, and some clients count on that.
                greeting = f"fielddaemon FieldSpec simulator\nListening on {HOST}:{self.port}\n"
                connection.sendall(greeting.encode())
                while data := connection.recv(4096):
                    if data.startswith(PREFIX):
                        connection.sendall(serve_control(self, data))
                        return
                    if not self._powered:
                        return
                    self._take_over(connection)
                    command, abort, _ = data.decode("ascii", "replace").strip().partition("ABORT")
                    self._reply(connection, command.strip() or abort, bool(command and abort))
        finally:
            with self._lock:
                if self._client is connection:
                    self._client = None
                del self._connections[connection]

    def _take_over(self, connection: socket.socket) -> None:
        """The newest client gets the instrument, and must restore it."""
        if (previous := self._client) is not connection:
            if previous:
                _shut(previous)
            with self._lock:
                self._client, self._firmware.restored = connection, False

    def _reply(self, connection: socket.socket, command: str, aborted: bool) -> None:
        firmware = self._firmware
        self.commands.append(command)
        kind, amount = self._next_fault(command)
        busy = firmware.seconds(command) + (amount if kind == "delay" else 0)
        if aborted or (busy and _aborted_within(connection, busy)):
            self.commands.append("ABORT")
            with self._lock:
                connection.sendall(firmware.failure(command, ABORTED) + firmware.answer("ABORT"))
            return
        broken = kind in ("drop", "cut", "stall")
        with self._lock:
            if kind == "error":
                reply = firmware.failure(command, int(amount))
            else:
                reply = firmware.answer(command, delivered=not broken)
            if kind == "trigger":
                self.press_trigger()
            if kind == "split":
                for start in range(0, len(reply), int(amount)):
                    connection.sendall(reply[start : start + int(amount)])
                    time.sleep(0.0002)  # or the pieces merge again on the way
            elif kind != "drop":
                connection.sendall(reply[: len(reply) // 2] if broken else reply)
        while kind == "stall" and connection.recv(4096):
            pass
        if broken:
            raise ConnectionAbortedError

    def _next_fault(self, command: str) -> tuple[str, float]:
        with self._lock:
            for place, fault in enumerate(self._faults):
                if fault.command in ("*", command.partition(",")[0]):
                    fault.times -= 1
                    if fault.times <= 0:
                        del self._faults[place]
                    return fault.kind, fault.amount
        return "", 0


def _aborted_within(connection: socket.socket, seconds: float) -> bool:
    """Be busy for a while, deaf to everything but ABORT."""
    deadline = time.monotonic() + seconds
    try:
        while (left := deadline - time.monotonic()) > 0:
            connection.settimeout(left)
            if not (data := connection.recv(4096)):
                raise ConnectionAbortedError
            if b"ABORT" in data:
                return True
    except TimeoutError:
        pass
    finally:
        connection.settimeout(None)
    return False


def _shut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
