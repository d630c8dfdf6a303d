"""A broker or an instrument that comes and goes."""

import itertools
import random
import signal

from fielddaemon_drivers.simulator import Fault
from tests.app.station.rig import PATIENCE_S, until, write_config
from tests.soak.promise import FULL, SEED, check_delivery, check_journal, confirmed, length, measure


def shuffled(faults, rounds):
    chance = random.Random(SEED)
    return [fault for _ in range(rounds) for fault in chance.sample(faults, len(faults))]


def test_measuring_goes_on_whatever_the_broker_does(tmp_path, simulator, broker, subscribe, run_station, tobacco):
    topics = ["status", "result", "event", "spectrum"]
    keeps_sessions = f"persistence true\npersistence_location {tmp_path}/"
    broker.start(keeps_sessions, acl=topics)
    subscriber, numbers, told = subscribe("result", session="dashboard"), itertools.count(), []
    config = write_config(tmp_path, simulator.port, broker.port, spectrometer="reference_minutes = 1440")
    station = run_station(config).reference(simulator)

    freezes = itertools.count()

    def measure_some():
        told.extend(confirmed(station, simulator, number) for number in itertools.islice(numbers, 20))

    def measure_in_vain():
        measure_some()
        assert station.status()["unsent"] >= 20

    def restarted():
        measure_some()  # so that some are in flight
        broker.process.terminate()
        broker.process.wait(PATIENCE_S)
        measure_in_vain()
        until(lambda: "broker" in station.status()["waiting_for"])
        broker.start(keeps_sessions, acl=topics)

    def frozen():
        broker.process.send_signal(signal.SIGSTOP)
        measure_in_vain()
        if FULL and next(freezes) == 0:  # once, for as long as it takes the station to notice
            until(lambda: not station.status()["broker"]["connected"])
        broker.process.send_signal(signal.SIGCONT)

    def refusing():
        broker.allow(["status"], now=True)
        until(lambda: measure_some() or station.status()["broker"]["refused"].get("result") == "Not authorized")
        measure_in_vain()
        broker.allow(topics, now=True)

    faults = shuffled([restarted, frozen, refusing], length(1, 15))
    for fault in faults:
        until(lambda: station.status()["broker"]["connected"])
        fault()
        until(lambda: not any(station.status()["broker"]["unsent"].values()))
    repeats = check_delivery(subscriber, check_journal(tmp_path / "state", told, tobacco))
    print(f"{len(faults)} broker faults: {len(told)} confirmed and delivered, {repeats} repeats")


def test_a_broken_scan_is_never_used_and_needs_a_new_reference(tmp_path, simulator, run_station, tobacco):
    station, told = run_station(write_config(tmp_path, simulator.port)), []
    faults = shuffled(["off", "unplugged", "cut", "drop", "stall"], length(1, 8))
    for number, fault in enumerate(faults):
        told.append(confirmed(station.reference(simulator), simulator, number))
        if fault == "off":
            simulator.power(False)
        elif fault == "unplugged":
            simulator.stop()
        else:
            simulator.inject(Fault(fault))
        before, reply = station.status()["results"], measure(station, simulator, number)
        assert (reply["ok"], "FieldSpec" in reply["text"], station.status()["results"]) == (False, True, before)
        simulator.power(True)
        if fault == "unplugged":
            simulator.start()
        until(lambda: station.status()["waiting_for"] == ["reference"])
        assert measure(station, simulator, number)["message"]["flags"] == "no_reference"
    assert [result for result in check_journal(tmp_path / "state", told, tobacco) if result["accepted"]] == told
    print(f"{len(faults)} instrument faults")
