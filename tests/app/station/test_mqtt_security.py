"""TLS, client certificates and passwords, against Mosquitto."""

import json
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
import trustme

from fielddaemon.errors import UserError
from fielddaemon.station.interfaces.mqtt.connection import Connection
from fielddaemon.station.interfaces.mqtt.probe import broker_problem
from fielddaemon.station.settings.station import load_settings
from tests.app.station.rig import listening, until, write_config
from tests.support import free_port, succeeds

PASSWORD = "tr\xe8s secret #7 "
TLS = 'ca_file = "ca.pem"\ncert_file = "station.pem"\nkey_file = "station.key"\n'
LOGIN = 'username = "cart"\npassword_file = "password"\n'


@pytest.fixture
def guarded(tmp_path, broker):
    """Starts a broker with a second port, which it gives, that wants TLS, a certificate and a password."""

    def start(name="127.0.0.1", **dates):
        authority, stranger, port = trustme.CA(), trustme.CA(), free_port()
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        stranger.cert_pem.write_to_path(tmp_path / "stranger-ca.pem")
        issued = {
            "broker": authority.issue_cert(name, **dates),
            "station": authority.issue_cert("cart.test"),
            "stranger": stranger.issue_cert("cart.test"),
        }
        for owner, certificate in issued.items():
            certificate.cert_chain_pems[0].write_to_path(tmp_path / f"{owner}.pem")
            certificate.private_key_pem.write_to_path(tmp_path / f"{owner}.key")
        (tmp_path / "password").write_text(f"{PASSWORD}\n")
        subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "users", "cart", PASSWORD], check=True)
        broker.start(
            f"password_file {tmp_path}/users\nlistener {port} 127.0.0.1\nrequire_certificate true\n"
            f"cafile {tmp_path}/ca.pem\ncertfile {tmp_path}/broker.pem\nkeyfile {tmp_path}/broker.key"
        )
        until(lambda: listening(port))
        return port

    return start


def problem(folder, port, more):
    return broker_problem(load_settings(write_config(folder, 1, port, more=more)).mqtt, "cart-1")


def test_everything_goes_over_tls_and_no_secret_gets_out(tmp_path, guarded, simulator, subscribe, run_station):
    port = guarded()
    (credentials := tmp_path / "credentials").mkdir()
    key = (tmp_path / "station.key").rename(credentials / "station.key").read_text().splitlines()[1]
    (credentials / "password").write_text(wrong := "last year's")
    statuses, spectra, replies = subscribe("status"), subscribe("spectrum"), subscribe("reply")
    config = write_config(tmp_path, simulator.port, port, more=TLS + LOGIN + "commands = true")
    station = run_station(config, ["env", f"CREDENTIALS_DIRECTORY={credentials}"]).reference(simulator)
    assert station.ask("measure")["ok"]
    refused = until(lambda: station.status()["broker"].get("problem"))
    assert "Not authorized" in refused

    (credentials / "password").write_text(PASSWORD)  # and no restart
    assert len(spectra.next()["reflectance"]) == 2151
    for number in range(20):
        replies.publish("fielddaemon/cart-1/command", {"command": "status", "id": str(number)}, wait=False)
    assert [replies.next()["id"] for _ in range(20)] == list(map(str, range(20)))

    said = [refused, json.dumps(statuses.next(), ensure_ascii=False), station.log.read_text()]
    said.append(succeeds("export", "--config", config).stdout)
    kept = [path.read_bytes() for path in (tmp_path / "state").glob("journal*")]
    for secret in PASSWORD[4:11], wrong, key:
        assert not any(secret in text for text in said)
        assert not any(secret.encode() in content for content in kept)


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (TLS.replace("ca.pem", "stranger-ca.pem"), "not trusted"),
        ("tls = true", "set ca_file"),
        (TLS.replace("station.", "stranger."), "cert_file"),
        ('ca_file = "ca.pem"', "cert_file"),
        (TLS.replace("station.key", "stranger.key"), "its own key"),
        (TLS.replace("ca.pem", "password"), "PEM"),
        (TLS.replace("ca.pem", "lost.pem"), "lost.pem cannot be read"),
        (TLS + LOGIN.replace('"password"', '"lost"'), "lost cannot be read"),
        (TLS + LOGIN.replace('"password"', '"station.key"'), "only the password"),
        (TLS + LOGIN.replace('"password"', '"users"'), "Not authorized"),
        ("", "without TLS"),
    ],
)
def test_each_mistake_is_named(tmp_path, guarded, more, words):
    assert words in problem(tmp_path, guarded(), more)


@pytest.mark.parametrize(
    ("certificate", "words"),
    [({"name": "other.test"}, "set host"), ({"not_before": datetime(2200, 1, 1, tzinfo=UTC)}, "computer's date")],
)
def test_a_certificate_for_another_name_or_time_is_refused(tmp_path, guarded, certificate, words):
    assert words in problem(tmp_path, guarded(not_after=datetime(2300, 1, 1, tzinfo=UTC), **certificate), TLS)


def test_tls_never_falls_back_and_a_passphrase_is_not_waited_for(tmp_path, guarded, broker):
    port = guarded()
    assert "tls = false" in problem(tmp_path, broker.port, TLS)
    lock = ["openssl", "pkey", "-in", "station.key", "-aes128", "-passout", "pass:word", "-out", "locked.key"]
    subprocess.run(lock, cwd=tmp_path, check=True)
    assert "passphrase" in problem(tmp_path, port, TLS.replace("station.key", "locked.key"))


def test_a_password_file_as_notepad_saves_it(tmp_path, guarded):
    port = guarded()
    for encoding in "utf-8-sig", "utf-16":
        (tmp_path / "password").write_bytes(f"{PASSWORD}\r\n \r\n".encode(encoding))
        assert problem(tmp_path, port, TLS + LOGIN) is None
    (tmp_path / "password").write_bytes(PASSWORD.encode("cp1252"))
    assert "UTF-8" in problem(tmp_path, port, TLS + LOGIN)


def test_packets_that_share_a_tls_record_are_all_read(tmp_path, cleanup):
    """Mosquitto gives each its own, but a proxy in front of a broker need not."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    server = cleanup.enter_context(context.wrap_socket(socket.create_server(("127.0.0.1", 0)), server_side=True))
    accepted = cleanup.enter_context(ThreadPoolExecutor()).submit(server.accept)
    mqtt = settings(tmp_path, f'host = "127.0.0.1"\nport = {server.getsockname()[1]}\nca_file = "ca.pem"')
    connection = cleanup.enter_context(closing(Connection(mqtt, "cart-1")))
    connack, publish = b"\x20\x03\0\0\0", b"\x30\x05\0\x01t\0!"
    cleanup.enter_context(accepted.result()[0]).sendall(connack + publish)
    assert until(lambda: connection.wait(0.1) or connection.received(), 20)[0].payload == b"!"


def test_the_probe_leaves_a_running_station_alone(bench, broker, subscribe):
    broker.start()
    statuses = subscribe("status")
    bench.start(broker_port=broker.port)
    until(lambda: bench.status.broker.connected)
    assert broker_problem(bench.station.context.settings.mqtt, "cart-1") is None
    bench.measure()
    while (status := statuses.next()).get("results") != 1:
        assert status["online"]


def test_a_refused_subscription_shows_in_the_status(bench, broker):
    rules = {"publishClientSend": True, "publishClientReceive": True, "subscribe": False, "unsubscribe": True}
    (bench.folder / "rules.json").write_text(json.dumps({"defaultACLAccess": rules}))
    plugin = next(Path("/usr/lib").glob("*/mosquitto_dynamic_security.so"))
    broker.start(f"plugin {plugin}\nplugin_opt_config_file {bench.folder}/rules.json")
    bench.start("commands = true", broker_port=broker.port)
    assert until(lambda: bench.status.broker.refused) == {"command": "Not authorized"}


def settings(folder, mqtt):
    """They are only read: nothing is dialled."""
    return load_settings(write_config(folder, 1, more=f"[mqtt]\n{mqtt}")).mqtt


@pytest.mark.parametrize(
    ("mqtt", "tls", "port"),
    [
        ('host = "127.0.0.1"', False, 1883),
        ('host = "localhost"\nport = 8883', True, 8883),
        ('host = "::1"\nca_file = "ca.pem"', True, 8883),
        ('host = "broker.invalid"', True, 8883),
        ('host = "broker.invalid"\nport = 1883', True, 1883),
        ('host = "broker.invalid"\ntls = false', False, 1883),
    ],
)
def test_tls_is_the_default_beyond_this_computer(tmp_path, mqtt, tls, port):
    assert ((read := settings(tmp_path, mqtt)).tls, read.port) == (tls, port)


@pytest.mark.parametrize(
    ("mqtt", "words"),
    [
        ('password = "hunter2"', "password_file"),
        ('password_file = "p"', "username"),
        ('key_file = "k"', "cert_file"),
        ('tls = false\nca_file = "ca.pem"', "remove tls"),
    ],
)
def test_settings_that_cannot_be_safe_are_refused(tmp_path, mqtt, words):
    with pytest.raises(UserError, match=words) as refusal:
        settings(tmp_path, f'host = "127.0.0.1"\n{mqtt}')
    assert "hunter2" not in str(refusal.value)
