"""An operator who knows which leaf is in the clip does anything, and the export has everything on its true leaf.

The operator acts on intent: it says which leaf it means only where it is not the one that it is handling, and when
the station shows another ID as next than the one in the clip, it scans the barcode. It believes every reply.
Each scan has its own spectrum and each reading its own value, so the export shows where each has gone.
"""

import json
import os
import random
import shutil
import threading
from contextlib import closing, suppress

import numpy as np
import pytest

from fielddaemon.errors import UserError
from fielddaemon.station.journal.export import sample_rows
from fielddaemon.station.journal.reader import JournalReader
from fielddaemon.station.journal.samples import all_samples
from fielddaemon.station.messages import Reply, Status
from fielddaemon_drivers.simulator import Fault
from tests.app.station.rig import Bench, StationProcess, write_config

PLANTS = [f"P{number}" for number in range(12)]
SEEDS = range(int(os.environ.get("FIELDDAEMON_OPERATORS", "4")))
STEPS = 150


class InThisProcess:
    """Quick. A kill is a copy of the files as they lie, so nothing is tidied up first."""

    def __init__(self, folder, simulator, settings):
        (folder / "0").mkdir()
        self.settings, self.bench = settings, Bench(folder / "0", simulator).start(settings)

    @property
    def state_dir(self):
        return self.bench.folder

    def __call__(self, command, **arguments):
        return self.bench(command, **arguments)

    def kill_during(self, scan, chance):
        copy = self.state_dir.with_name(str(int(self.state_dir.name) + 1))
        with self.bench.station.journal.transaction():
            shutil.copytree(self.state_dir, copy, ignore=shutil.ignore_patterns("*-shm"))
        self.close()
        self.bench = Bench(copy, self.bench.simulator).start(self.settings)

    def close(self):
        self.bench.close()


class AsAProcess:
    """A kill is SIGKILL, at some moment of a scan."""

    def __init__(self, folder, simulator, settings):
        self.simulator, self.state_dir = simulator, folder / "state"
        self.station = StationProcess(write_config(folder, simulator.port, more=settings)).ready().reference(simulator)

    def __call__(self, command, **arguments):
        return Reply.model_validate(self.station.ask(command, **arguments))

    def kill_during(self, scan, chance):
        (timer := threading.Timer(chance.uniform(0, 0.012), self.station.kill)).start()
        with suppress(UserError):
            scan()
        timer.join()
        self.station = StationProcess(self.station.config).ready().reference(self.simulator)

    def close(self):
        self.station.kill()


class Operator:
    def __init__(self, kind, folder, simulator, leaves, seed):
        self.chance, self.simulator, self.leaves = random.Random(seed), simulator, leaves
        self.comes_first = seed % 4 > 1
        (sample_list := folder / "list.csv").write_text("\n".join(["sample_id", *PLANTS]))
        settings = f'[measuring]\nsample_list = "{sample_list}"\npositions = {1 + seed % 2 * 2}\n'
        self.station = kind(folder, simulator, f"{settings}[meter]\ncomes_first = {json.dumps(self.comes_first)}\n")
        self.clip = None  # the plant whose leaf is being handled
        self.scans, self.readings, self.notes = {}, {}, {}  # the true plant, by result id, value and text
        self.log = []

    def send(self, command, **arguments):
        reply = self.station(command, **arguments)
        self.log.append((self.clip, command, arguments, reply.text))
        assert reply.text
        assert "report this" not in reply.text
        return reply

    @property
    def status(self):
        return Status.model_validate(self.station("status").message)

    def samples(self):
        with closing(JournalReader(self.station.state_dir)) as journal:
            return [each for each in all_samples(journal) if each.standing]

    def sees_next(self):
        return self.status.next.sample_id

    def take_leaf(self):
        """The one that the station asks for, or now and then another, whose barcode it scans."""
        wanted = self.sees_next()
        self.clip = wanted if wanted in PLANTS and self.chance.random() < 0.85 else self.chance.choice(PLANTS)
        return {} if self.clip == wanted else {"sample_id": self.clip}

    def scan(self, command, scene="leaf", **arguments):
        spectrum = self.leaves[PLANTS.index(self.clip)] * self.chance.uniform(0.97, 1.03)
        self.simulator.show(scene, None if scene == "empty" else spectrum)
        self.shown = self.clip, (spectrum + 0.03) / 2 if scene == "half" else spectrum
        if (reply := self.send(command, **arguments)).ok:
            self.scans[reply.message["id"]] = self.shown
            assert any(reply.message["id"] in each.positions for each in self.samples())
        return reply

    def any_scene(self):
        return self.chance.choices(["leaf", "half", "empty"], [6, 1, 1])[0]

    def old_sample(self):
        samples = self.samples()
        return self.chance.choice(samples) if samples else None

    # What it may do.

    def measure(self):
        naming = self.take_leaf()
        if self.comes_first and not naming and self.chance.random() < 0.6:
            self.give_reading()
        self.scan("measure", self.any_scene(), **naming)

    def double_tap(self):
        naming, seen = self.take_leaf(), self.status.revision
        self.scan("measure", seen=seen, **naming)
        assert self.scan("measure", seen=seen, **naming).stale

    def failed_scan(self):
        naming = self.take_leaf()
        self.simulator.inject(Fault("error"))
        assert not self.scan("measure", **naming).ok

    def retake(self):
        if self.clip:
            self.scan("retake", self.any_scene(), position=self.chance.choice([None, None, 1, 2, 9]))

    def retake_old(self):
        if sample := self.old_sample():
            was, self.clip, before = self.clip, self.scans[sample.id][0], self.status.revision
            self.scan("retake", self.any_scene(), result_id=sample.id)
            if self.status.revision == before:  # refused, so it goes back to the leaf that it had
                self.clip = was

    def read_meter(self):
        if self.clip and not self.comes_first:
            self.give_reading()

    def read_meter_on_old(self):
        if sample := self.old_sample():
            self.give_reading(self.scans[sample.id][0], result_id=sample.id)

    def give_reading(self, plant=None, **naming):
        value = round(40 + len(self.readings) / 100, 2)
        self.readings[value] = plant or self.clip
        if (reply := self.send("meter", value=value, **naming)).ok and "sample_id" in reply.message:
            assert any(reply.message["id"] in each.readings for each in self.samples())

    def note(self):
        if self.clip:
            self.notes[text := f"note {len(self.notes)}"] = self.clip
            self.send("note", text=text)

    def mislabel(self):
        """And puts it right again, in either way."""
        if self.clip and self.send("relabel", sample_id="typo").ok:
            by_hand = self.chance.random() < 0.5
            assert (self.send("relabel", sample_id=self.clip) if by_hand else self.send("undo", last=True)).ok

    def move(self):
        command = self.chance.choice(["skip", "skip", "back", "next"])
        if self.send(command, **{"sample_id": self.chance.choice(PLANTS)} if command == "next" else {}).ok:
            self.clip = self.sees_next() if self.sees_next() in PLANTS else None

    def keep(self):
        self.send("keep")

    def replace(self):
        self.send("replace")

    def undo(self):
        sample = self.old_sample()
        kinds = [{}, {"meter": True}, {"last": True}, {"last": True}, {"result_id": sample.id} if sample else {}]
        kind, before = self.chance.choice(kinds), self.picture()
        if kind.get("last") and "relabelling" in getattr(self.status.undo, "text", ""):
            return  # that would bring its typo back
        if self.send("undo", **kind).ok:
            if self.chance.random() < 0.4:
                assert self.send("redo").ok
                assert self.picture() == before
            self.look_at_the_station()

    def look_at_the_station(self):
        """After an undo or a restart, it takes the leaf that is asked for, or any other if none is in hand."""
        leaf = self.status.in_hand
        self.clip = leaf.sample_id if leaf else self.chance.choice(PLANTS)
        self.clip = self.clip if self.clip in PLANTS else None

    def kill(self):
        """The scan may have been kept although it was never confirmed."""
        naming, before = self.take_leaf(), self.picture()
        self.station.kill_during(lambda: self.scan("measure", **naming), self.chance)
        self.log.append((self.clip, "kill"))
        self.scans |= {key: self.shown for each in self.samples() for key in each.positions if key not in self.scans}
        assert len(self.picture()[0]) >= len(before[0])
        if naming and (leaf := self.status.in_hand) and leaf.state != "measured":
            self.look_at_the_station()  # it never heard that barcode, and still asks for the leaf before
        self.read_meter()
        self.note()

    def picture(self):
        standing = [(each.sample_id, each.result["id"], each.meter, each.notes) for each in self.samples()]
        return standing, self.station("rows").message["rows"], self.status.next

    def kept(self):
        return {key for each in self.samples() for key in (each.id, *each.readings, *each.notes)}

    def check(self):
        with closing(JournalReader(self.station.state_dir)) as journal:
            samples = [each for each in all_samples(journal) if each.standing]
            header, *rows = sample_rows(journal, samples.copy)
            for sample, row in zip(samples, rows, strict=True):
                cells, truths = dict(zip(header, row, strict=True)), [self.scans[each] for each in sample.positions]
                assert {plant for plant, _ in truths} == {cells["sample_id"]}
                np.testing.assert_allclose(row[-2151:], np.mean([each for _, each in truths], axis=0), atol=1e-4)
                values = [each["reading"] for each in sample.readings.values()]
                assert {self.readings[value] for value in values} <= {cells["sample_id"]}
                assert cells["meter_value"] == (pytest.approx(np.mean(values)) if values else None)
                assert {self.notes[text] for text in sample.notes} <= {cells["sample_id"]}
        by_key = {each.id: each.sample_id for each in samples}
        listed = self.station("rows").message["rows"]
        assert all(by_key.get(row["result_id"]) == row["sample_id"] for row in listed if row["state"] == "done")
        assert self.sees_next() in PLANTS or all(row["state"] != "missing" for row in listed)
        return len(samples)


WEIGHTS = {
    Operator.measure: 12,
    Operator.read_meter: 8,
    Operator.undo: 4,
    Operator.move: 3,
    Operator.retake: 3,
    Operator.note: 2,
    Operator.keep: 2,
    Operator.kill: 1,
    Operator.double_tap: 1,
    Operator.failed_scan: 1,
    Operator.retake_old: 1,
    Operator.read_meter_on_old: 1,
    Operator.mislabel: 1,
    Operator.replace: 1,
}


@pytest.mark.parametrize(
    ("kind", "seed"), [*((InThisProcess, seed) for seed in SEEDS), *((AsAProcess, seed) for seed in SEEDS[::5])]
)
def test_whatever_the_operator_does_everything_is_on_its_true_leaf(tmp_path, simulator, tobacco, kind, seed):
    operator = Operator(kind, tmp_path, simulator, tobacco.reflectance[::10], seed)
    try:
        most = 0
        for number in range(1, STEPS + 1):
            action = operator.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
            kept = operator.kept()
            action(operator)
            if action not in (Operator.undo, Operator.replace):  # nothing else takes anything away
                assert operator.kept() >= kept
            if number % 25 == 0:
                most = max(most, operator.check())
        assert most > 5
    finally:
        print(*operator.log, sep="\n")
        operator.station.close()
