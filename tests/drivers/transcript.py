"""A server that plays a script of commands and replies, laid out from the protocol and not from our codec."""

import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np

from fielddaemon_drivers.fieldspec import FieldSpec, Timeouts

HANG_UP = object()
GREETING = b"Welcome to the spectrometer\nConnected at 127.0.0.1:8080\n"
FLASH = {
    "SerialNumber": 18343,
    "StartingWavelength": 350,
    "EndingWavelength": 2500,
    "VEndingWavelength": 1000,
    "S1EndingWavelength": 1830,
    "VDarkCurrentCorrection": 0,
    "ConnectionIdleTimeout": 0,
}
DARK = np.r_[np.full(651, 1780.0), np.zeros(1500)]
LIGHT = DARK + np.r_[20000 * np.hanning(651) + 500, np.full(1500, 30000.0)]


def param(name, value=0.0, last=0, status=(100, 0)):
    return struct.pack(">ii30sdi", *status, name.encode(), value, last)


def words(*values):
    return struct.pack(f">{len(values)}i", *values)


def control(command, status=(100, 0)):
    return command, words(*status, *map(int, command.split(",")[1:]))


def spectrum(counts=LIGHT, changes=None):
    header = {0: 100, 2: 10, 10: 13, 16: 3, 22: 1802, 40: 16, 41: 2047, 56: 17, 57: 2067} | (changes or {})
    return struct.pack(">64i2151f", *(header.get(word, 0) for word in range(64)), *counts)


def start_up(greeting=GREETING, firmware=3.0, flash=FLASH):
    """A step is the command expected (None: send at once), then bytes to send, pauses or calls."""
    names = list(FLASH)
    for last, following in [("VEnding", "S1Starting"), ("S1Ending", "S2Starting")]:
        if last + "Wavelength" not in flash:
            names.insert(names.index(last + "Wavelength") + 1, following + "Wavelength")
    missing = param("", status=(400, -8))
    return [
        (None, *(greeting if isinstance(greeting, list) else [greeting])),
        ("V", param("TCPServer\0junk", firmware, 13)),
        ("RESTORE,1", words(100, 0) + b"EnableTrigger".ljust(7608, b"\0")),
        *[(f"INIT,0,{name}", param(name, flash[name]) if name in flash else missing) for name in names],
        control("IC,2,3,0"),
        *([control("IC,2,4,0")] if firmware >= 1.4 else []),
    ]


@contextmanager
def playing(*conversations, **timeouts):
    """A driver facing one script for each connection. Every step must be reached, and nothing else sent."""
    heard = []

    def converse(connection, script):
        for expected, *actions in script:
            if expected:
                heard.append(connection.recv(100).decode())
            for action in actions:
                if action is HANG_UP:
                    return
                if isinstance(action, bytes):
                    connection.sendall(action)
                elif callable(action):
                    action()
                else:
                    time.sleep(action)
        if more := connection.recv(100):
            heard.append(more.decode())

    def serve():
        for script in conversations:
            with suppress(OSError), listener.accept()[0] as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                converse(connection, script)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        limits = Timeouts(**{"retry": 0.01, "keepalive": 60} | timeouts)
        with FieldSpec("127.0.0.1", listener.getsockname()[1], limits) as driver:
            yield driver
        thread.join(20)
    assert heard == [step[0] for script in conversations for step in script if step[0]]
