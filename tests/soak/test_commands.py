"""Commands that are malformed, oversized, retained, or far too many."""

import json
import random
import threading

import psutil

from tests.app.station.rig import until, write_config
from tests.soak.promise import SEED, check_delivery, check_journal, confirmed, length

COMMAND = "fielddaemon/cart-1/command"
MEASURE = b'{"command": "measure", "sample_id": "never"}'


def bad_command(chance):
    """A payload and whether it is retained. None of them may measure."""
    odd_id = chance.choice([None, 1, [], "", "\ud800", "\0", "x" * 300, float("nan")])
    return chance.choice(
        [
            (chance.randbytes(chance.randrange(1, 200)), False),
            (MEASURE[: chance.randrange(1, len(MEASURE))], False),
            (MEASURE + b" " * chance.choice([4096, 60_000, 70_000]), False),
            (b"[" * chance.randrange(1, 4000), False),
            (json.dumps({"command": "measure", "sample_id": 7, "id": odd_id}), False),
            (b'{"command": "meter", "value": 1e999}', False),
            (MEASURE, True),
            *[(b'{"command": "status"}', False), (b'{"command": "operator", "name": "flood"}', False)] * 3,
        ]
    )


def test_the_operator_measures_through_a_flood(tmp_path, simulator, broker, subscribe, run_station, tobacco):
    broker.start()
    results, sender, chance = subscribe("result"), subscribe("event"), random.Random(SEED)
    sender.publish(COMMAND, MEASURE, retain=True)
    config = write_config(
        tmp_path, simulator.port, broker.port, spectrometer="reference_minutes = 60", more="commands = true"
    )
    station = run_station(config).reference(simulator)
    until(lambda: station.status()["broker"]["connected"])
    told, process, count = (
        [confirmed(station, simulator, 0)],
        psutil.Process(station.process.pid),
        length(3000, 100_000),
    )
    before = process.memory_info().rss

    def flood():
        for number in range(1, count + 1):
            payload, retain = bad_command(chance)
            sender.publish(COMMAND, payload, retain=retain, wait=number % 500 == 0)

    (flooding := threading.Thread(target=flood, daemon=True)).start()
    while flooding.is_alive() and len(told) < count:
        told.append(confirmed(station, simulator, len(told)))
        flooding.join(0.02)
    check_delivery(results, told)
    replies = subscribe("reply")
    sender.publish(COMMAND, {"command": "status", "id": "last"})
    assert any(replies.next().get("id") == "last" for _ in range(count))
    grown_mib = (process.memory_info().rss - before) / 2**20
    assert check_journal(tmp_path / "state", told, tobacco) == told
    assert "Traceback" not in station.log.read_text()
    assert grown_mib < 10
    print(f"{count} commands: {len(told)} measurements meanwhile, memory {grown_mib:+.1f} MiB")
