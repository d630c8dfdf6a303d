"""The publisher's promise, against Mosquitto: at least once, in order, and sent only when acknowledged."""

import json
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fielddaemon.station.interfaces.mqtt import channel
from fielddaemon.station.interfaces.mqtt.outbox import Feed, Outbox
from fielddaemon.station.interfaces.mqtt.publisher import Publisher
from fielddaemon.station.journal.entry import Entry
from fielddaemon.station.messages import Status
from fielddaemon.station.settings.mqtt import MqttSettings
from tests.app.station.rig import until

FEEDS = [
    Feed("result", "result"),
    Feed("spectrum", "result", render=lambda entry: entry.message + " " * 2000),
]


def add(journal, count):
    for _ in range(count):
        seq = journal.next_seq("result")
        journal.append(Entry("measurement", topic="result", seq=seq, message=json.dumps({"seq": seq})))


@pytest.fixture
def publish(journal, broker, cleanup, monkeypatch):
    monkeypatch.setattr(channel, "FIRST_RETRY_S", 0.3)

    def start(feeds=FEEDS, **settings):
        mqtt = MqttSettings(host="127.0.0.1", port=broker.port, **settings)

        def status():
            fields = {"state": "listening", "next_step": "", "waiting_for": [], "results": 0, "unsent": 0}
            return Status(station="cart-1", broker=publisher.status(), **fields)

        publisher = Publisher("cart-1", mqtt, journal, feeds, status)
        cleanup.enter_context(publisher.running())
        return publisher

    return start


def seqs(subscriber, count):
    return [subscriber.next()["seq"] for _ in range(count)]


@pytest.mark.parametrize(("protocol", "limits"), [("5", ""), ("3.1.1", ""), ("5", "max_inflight_messages 1")])
def test_a_backlog_drains_once_and_in_order(journal, broker, subscribe, publish, protocol, limits):
    add(journal, 100)
    broker.start(limits)
    results, spectra = subscribe("result"), subscribe("spectrum")
    publish(protocol=protocol)
    assert seqs(results, 100) == seqs(spectra, 100) == list(range(1, 101))
    until(lambda: journal.delivered("result") == journal.delivered("spectrum") == 100)


def test_what_a_frozen_broker_swallowed_is_sent_again(journal, broker, subscribe, publish):
    broker.start()
    publisher = publish()
    add(journal, 2)
    publisher.wake()
    until(lambda: publisher.status().unsent == {"result": 0, "spectrum": 0})
    broker.process.send_signal(signal.SIGSTOP)
    add(journal, 5)
    publisher.wake()
    until(lambda: publisher._outboxes[0].busy)
    broker.stop()
    until(lambda: not publisher.status().connected)
    assert publisher.status().unsent["result"] == 5
    broker.start(acl=[])  # holds the messages back until the subscriber is there
    results = subscribe("result")
    broker.allow(["result"], now=True)
    assert seqs(results, 5) == [3, 4, 5, 6, 7]


def test_a_refused_topic_keeps_its_place_and_holds_up_no_other(journal, broker, subscribe, publish):
    add(journal, 30)
    broker.start(acl=["result"])
    results, spectra = subscribe("result"), subscribe("spectrum")
    publisher = publish()
    assert seqs(results, 30) == list(range(1, 31))
    until(lambda: publisher.status().refused == {"status": "Not authorized", "spectrum": "Not authorized"})
    assert publisher.status().unsent == {"result": 0, "spectrum": 30}
    broker.allow(["result", "status", "spectrum"], now=True)
    assert seqs(spectra, 30) == list(range(1, 31))
    until(lambda: not publisher.status().refused)


@pytest.mark.parametrize("limit", ["max_packet_size 1000", "message_size_limit 1000"])
def test_a_message_too_large_for_the_broker_holds_up_no_other(journal, broker, subscribe, publish, limit):
    add(journal, 1)
    broker.start(limit)
    results = subscribe("result")
    publisher = publish()
    assert list(until(lambda: publisher.status().refused)) == ["spectrum"]
    add(journal, 1)
    publisher.wake()
    assert seqs(results, 2) == [1, 2]
    assert publisher.status().unsent["spectrum"] == 2


def test_a_broker_that_turns_us_away_is_named(broker, publish):
    broker.start("allow_anonymous false")
    publisher = publish()
    assert "Not authorized" in until(lambda: publisher.status().problem)
    assert not publisher.status().connected


class Entries:
    """Forty entries, of which every fourth has nothing to publish."""

    def delivered(self, topic):
        return 0

    def last_seq(self, topic):
        return 40

    def after(self, topic, seq, limit):
        return [Entry("any", seq=n, message=str(n) if n % 4 else None) for n in range(seq + 1, 41)][:limit]


@given(st.lists(st.sampled_from(["take", "wait", "refuse", "reconnect"]), max_size=80))
def test_no_message_overtakes_one_that_was_refused(answers):
    box = Outbox(Feed("result", "result"), Entries())
    flying, taken = [], []
    for step, answer in enumerate([*answers, *["take"] * 40]):
        now = step * 100
        flying += map(int, box.take(20 - len(flying), now))
        if answer == "refuse" and flying:
            taken += flying[1:]  # the broker refuses the first, and takes any behind it
            box.refused("No", now)
        elif answer == "reconnect":
            box.rewind()
        elif answer == "take":
            for seq in flying:
                taken.append(seq)
                box.acknowledged()
        flying = flying if answer == "wait" else []
        assert all(seq in taken for seq in range(1, box.delivered + 1) if seq % 4)
    assert taken == [seq for seq in range(1, 41) if seq % 4]
