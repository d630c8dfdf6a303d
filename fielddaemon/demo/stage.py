"""Everything that the demo needs before its first measurement: a model, a simulator and a station."""

import gzip
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fielddaemon.demo import LEAVES
from fielddaemon.demo.broker import HOST, PROTOCOL
from fielddaemon.errors import UserError
from fielddaemon.station.commands.station import Station
from fielddaemon.station.service.wiring import open_station
from fielddaemon.station.settings.station import load_settings
from fielddaemon.tables import SpectraTable, read_spectra
from fielddaemon_drivers.simulator import Leaves, Simulator

STATION, TARGET, UNIT = "demo", "n_pct", "%"
MODEL = "nitrogen.onnx"
HOLD_BACK_EVERY = 11


def train(folder: Path) -> SpectraTable:
    """Run the real `train` on most of the leaves, and return the rest."""
    header, *rows = gzip.decompress(LEAVES.read_bytes()).splitlines(keepends=True)
    (folder / "unseen.csv").write_bytes(b"".join([header, *rows[::HOLD_BACK_EVERY]]))
    del rows[::HOLD_BACK_EVERY]
    (folder / "leaves.csv").write_bytes(b"".join([header, *rows]))
    arguments = [
        "train",
        str(folder / "leaves.csv"),
        "--target",
        TARGET,
        "--unit",
        UNIT,
        "-o",
        str(folder / MODEL),
    ]
    # Its own process, as on a laptop, so that the station below runs without the training libraries.
    if subprocess.run([sys.executable, "-m", "fielddaemon", *arguments], stdout=sys.stderr).returncode:
        raise UserError("The demo could not train its model: see the message above.")
    return read_spectra([folder / "unseen.csv"])


@contextmanager
def station_on_simulator(
    folder: Path, leaves: SpectraTable, broker_port: int, more_settings: str = ""
) -> Iterator[tuple[Station, Simulator]]:
    with Simulator(Leaves(leaves.ids, leaves.wavelengths, leaves.reflectance)) as simulator:
        config = folder / "station.toml"
        config.write_text(
            f'station = "{STATION}"\nstate_dir = "."\nmodels = ["{MODEL}"]\n'
            f'[spectrometer]\nhost = "{HOST}"\nport = {simulator.port}\nwarmup_minutes = 0\n'
            f'[mqtt]\nhost = "{HOST}"\nport = {broker_port}\nprotocol = "{PROTOCOL}"\n{more_settings}'
        )
        with open_station(load_settings(config)) as station:
            yield station, simulator
