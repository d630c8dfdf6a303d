"""The time of day jumps by years. libfaketime moves it for the station's process alone."""

import random
import time
from datetime import UTC, datetime

from tests.app.station.rig import export, until, write_config
from tests.soak.promise import SEED, check_delivery, check_journal, confirmed, length, measure


def test_order_and_reference_expiry_ignore_the_time_of_day(
    tmp_path, simulator, broker, subscribe, run_station, tobacco
):
    offset = tmp_path / "offset"

    def jump(years):
        (tmp_path / "new").write_text(f"{years:+}y")
        (tmp_path / "new").replace(offset)

    def start(minutes):
        config = write_config(tmp_path, simulator.port, broker.port, spectrometer=f"reference_minutes = {minutes}")
        fake = ["LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1", f"FAKETIME_TIMESTAMP_FILE={offset}"]
        return run_station(
            config,
            ["env", *fake, "FAKETIME_NO_CACHE=1", "FAKETIME_FORCE_MONOTONIC_FIX=0", "FAKETIME_DONT_FAKE_MONOTONIC=1"],
        )

    jump(0)
    broker.start()
    subscriber, chance, told = subscribe("result"), random.Random(SEED), []
    station, began = start(minutes=60), time.monotonic()
    station.reference(simulator)
    for number in range(length(10, 1000)):
        jump(years := chance.randint(2, 50) * (-1) ** number)
        told.append(result := confirmed(station, simulator, number))
        assert abs(int(result["time"][:4]) - datetime.now(UTC).year - years) <= 1
        assert 0 <= result["reference_age_s"] <= time.monotonic() - began + 0.1
    station.stop()

    # Nor does a jump back keep a reference alive.
    jump(0)
    station = start(minutes=0.03).reference(simulator)
    jump(-30)
    until(lambda: station.status()["waiting_for"] == ["reference"])
    assert measure(station, simulator, 0)["message"]["flags"] == "reference_expired"
    check_delivery(subscriber, check_journal(tmp_path / "state", told, tobacco))
    assert [row["sample_id"] for row in export(station.config)] == [result["sample_id"] for result in told]
