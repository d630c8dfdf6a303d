"""The instrument, serial ports, folder and broker: as a running station reports them, or else by trying them.

Never both. A second client may cost the station its connection to the FieldSpec, and with it the reference.
"""

import os
from collections.abc import Iterator

from fielddaemon.station.interfaces.mqtt.probe import broker_problem
from fielddaemon.station.messages import Status
from fielddaemon.station.service.doctor.finding import Finding
from fielddaemon.station.settings.station import StationSettings
from fielddaemon_drivers.errors import DriverError
from fielddaemon_drivers.fieldspec import FieldSpec
from fielddaemon_drivers.serial_lines import open_port


def as_reported(status: Status) -> Iterator[Finding]:
    links = {"instrument": status.spectrometer, "meter": status.meter, "GPS": status.gps, "folder": status.folder}
    for part, link in links.items():
        if link:
            problem = None if link.connected else link.problem or "The station is still connecting: try again."
            yield Finding.of(part, problem, "The station is connected.")
    if (broker := status.broker).configured:
        problem = None if broker.connected else broker.problem or "The station is still connecting: try again."
        yield Finding.of("broker", problem, f"The station is connected, with {status.unsent} results unsent.")
    for topic, reason in broker.refused.items():
        yield Finding("FAULT", "broker", f"It refuses the topic {topic} ({reason}): check its ACL and its limits.")


def as_tried(settings: StationSettings) -> Iterator[Finding]:
    if spectrometer := settings.spectrometer:
        try:
            with FieldSpec(spectrometer.host, spectrometer.port) as driver:
                found = driver.connect()
            yield Finding("ok", "instrument", f"A FieldSpec answers: serial {found.serial}, firmware {found.firmware}.")
        except DriverError as error:
            yield Finding("FAULT", "instrument", str(error))
    for part, device in ("meter", settings.meter), ("GPS", settings.gps):
        if device and device.port:
            try:
                open_port(str(device.port), device.baud, device.framing).close()
                yield Finding("ok", part, f"{device.port} opens. To see what it sends, use fielddaemon capture.")
            except DriverError as error:
                yield Finding("FAULT", part, str(error))
    if folder := settings.folder:
        readable = folder.path.is_dir() and os.access(folder.path, os.R_OK | os.X_OK)
        problem = None if readable else f"{folder.path} cannot be read: create or mount it, and check who may read it."
        yield Finding.of("folder", problem, f"{folder.path} can be read.")
    if mqtt := settings.mqtt:
        welcome = f"{mqtt.host}:{mqtt.port} lets the station in, {'with' if mqtt.tls else 'without'} TLS."
        yield Finding.of("broker", broker_problem(mqtt, settings.station), welcome)
