"""The promise under faults, with real processes: short in `make test`, and at full length in `make soak`."""

from tests.app.station.conftest import broker, cleanup, run_station, simulator, subscribe, tobacco  # noqa: F401
