from tests.app.station.conftest import bench, broker, cleanup, simulator, subscribe, tobacco  # noqa: F401
