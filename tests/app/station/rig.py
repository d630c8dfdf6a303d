"""Real parts for station tests: Mosquitto, a subscriber, and the station as a process."""

import csv
import getpass
import io
import json
import os
import queue
import shutil
import signal
import socket
import subprocess
import time
from contextlib import ExitStack
from dataclasses import dataclass

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from fielddaemon.errors import UserError
from fielddaemon.station.commands.table import parse_command
from fielddaemon.station.interfaces.control.client import ask
from fielddaemon.station.journal.export import sample_rows
from fielddaemon.station.journal.selection import between
from fielddaemon.station.service.wiring import open_station
from fielddaemon.station.settings.file import read_state_dir
from fielddaemon.station.settings.station import load_settings
from tests.support import COMMAND, free_port, succeeds

PATIENCE_S = 60


def until(condition, patience_s=PATIENCE_S):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def write_config(folder, instrument_port, broker_port=None, models=(), state_dir="state", spectrometer="", more=""):
    text = (
        f'station = "cart-1"\nstate_dir = "{state_dir}"\nmodels = {json.dumps(list(map(str, models)))}\n'
        f'[spectrometer]\nhost = "127.0.0.1"\nport = {instrument_port}\nwarmup_minutes = 0\n{spectrometer}\n'
    )
    if broker_port:
        text += f'[mqtt]\nhost = "127.0.0.1"\nport = {broker_port}\n'
    path = folder / "station.toml"
    path.write_text(text + more)
    return path


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def export(config, *options, **how):
    return table(succeeds("export", "--config", config, *options, **how).stdout)


@dataclass
class Clock:
    now: float = 0.0

    def __call__(self):
        return self.now


class Bench:
    """A whole station in this process, with a clock that the test moves. Call it with a command."""

    def __init__(self, folder, simulator):
        self.folder, self.simulator, self.clock = folder, simulator, Clock()
        self._open = ExitStack()

    def start(self, more="", **settings):
        """Or start again. It ends with a fresh reference and the next leaf in the clip."""
        self.launch(write_config(self.folder, self.simulator.port, state_dir=".", more=more, **settings))
        return self.reference()

    def launch(self, config):
        self.close()
        self.config = config
        self.station = self._open.enter_context(open_station(load_settings(config), self.clock))
        return self

    def reference(self):
        self.simulator.show("panel")
        assert (reply := self("reference")).ok, reply.text
        self.simulator.show("leaf")
        return self

    def close(self):
        self._open.close()

    def __call__(self, command, **arguments):
        return self.station.execute(parse_command(json.dumps({"command": command, **arguments}).encode(), local=True))

    def measure(self, scene="leaf", leaf=None, **arguments):
        self.simulator.show(scene, leaf)
        return self("measure", **arguments).message

    @property
    def status(self):
        return self.station.status()

    def rows(self):
        """What `export` prints, without starting a process."""
        header, *rows = sample_rows(self.station.journal, list(between(self.station.journal, None, None, False)).copy)
        return [dict(zip(header, row, strict=True)) for row in rows]

    def column(self, *names):
        return [row[names[0]] if len(names) == 1 else tuple(row[name] for name in names) for row in self.rows()]


class Mosquitto:
    def __init__(self, folder):
        self.port = free_port()
        self.process = None
        self._folder = folder

    def start(self, settings="", acl=None):
        lines = [f"listener {self.port} 127.0.0.1", "allow_anonymous true", f"user {getpass.getuser()}"]
        if acl is not None:
            self.allow(acl)
            lines.append(f"acl_file {self._folder / 'acl'}")
        config = self._folder / "mosquitto.conf"
        config.write_text("\n".join([*lines, "max_queued_messages 0", settings, ""]))
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        self.process = subprocess.Popen([program, "-c", config], stderr=subprocess.DEVNULL)
        until(lambda: listening(self.port))
        return self

    def allow(self, topics, now=False):
        """Let only these topics be written. With `now`, the running broker is told."""
        # Under a `topic` rule, a restarted Mosquitto drops messages for a kept session until its client is back.
        rules = ["pattern read #", *(f"topic write fielddaemon/+/{topic}" for topic in topics)]
        (self._folder / "acl").write_text("\n".join([*rules, ""]))
        if now:
            self.process.send_signal(signal.SIGHUP)

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Subscriber:
    def __init__(self, port, topic, session="", under="fielddaemon/+/"):
        """With a `session`, the broker keeps its messages while it is away."""
        self._received = queue.SimpleQueue()
        self._client = Client(CallbackAPIVersion.VERSION2, session, clean_session=not session)
        self._client.reconnect_delay_set(0.1, 0.1)
        self._client.on_subscribe = lambda *_: self._received.put(None)
        self._client.on_message = lambda _client, _data, message: self._received.put(message)
        self._client.connect("127.0.0.1", port)
        self._client.subscribe(under + topic, qos=1)
        self._client.loop_start()
        assert self.packet() is None

    def publish(self, topic, payload, wait=True, **options):
        payload = json.dumps(payload) if isinstance(payload, dict) else payload
        sent = self._client.publish(topic, payload, qos=1, **options)
        if wait:
            sent.wait_for_publish(PATIENCE_S)

    def packet(self):
        return self._received.get(timeout=PATIENCE_S)

    def next(self):
        return json.loads(self.packet().payload, parse_constant=_not_json)

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()


def _not_json(word):
    raise AssertionError(f"{word} is not JSON")


class StationProcess:
    def __init__(self, config, under=()):
        """`under` is a command that runs it, such as `env`."""
        self.config = config
        self.log = config.with_name("station.log")
        with self.log.open("a") as log:
            self.process = subprocess.Popen([*under, *COMMAND, "run", "--config", config], stderr=log)

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.log.read_text()
            try:
                return self.status()
            except UserError:
                return None

        until(answers)
        return self

    def ask(self, command, **arguments):
        """What `ctl` does, without starting a process."""
        return ask(read_state_dir(self.config), {"command": command, **arguments})

    def status(self):
        return self.ask("status")["message"]

    def reference(self, simulator):
        simulator.show("panel")
        assert (reply := self.ask("reference"))["ok"], reply["text"]
        simulator.show("leaf")
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()
