"""The rules of the page's server. Everything is on loopback."""

import http.client
import json
import socket
import stat
from urllib.parse import quote

import pytest

from fielddaemon.errors import UserError
from fielddaemon.station.settings.sections import WebSettings
from tests.app.station.rig import listening, until
from tests.support import free_port

JSON = {"Content-Type": "application/json"}
FILE = {"Content-Type": "application/octet-stream"}


@pytest.fixture
def port():
    return free_port()


def answer(port, method, path, headers, body=None):
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        link.request(method, path, body, headers)
        return (response := link.getresponse()).status, response.read()
    finally:
        link.close()


def call(port, path, headers, command=None):
    return answer(port, "POST" if command else "GET", path, headers, command and json.dumps(command))[0]


def test_other_sites_cannot_drive_it(bench, port):
    bench.start(f"[web]\nport = {port}\n")
    measure = {"command": "measure"}
    assert call(port, "/command", JSON | {"Origin": "http://other.example"}, measure) == 403
    assert call(port, "/command", JSON | {"Origin": "null"}, measure) == 403
    assert call(port, "/state", {"Host": f"other.example:{port}"}) == 403
    assert call(port, "/day.csv", {"Sec-Fetch-Site": "cross-site"}) == 403
    assert call(port, "/command", {"Content-Type": "text/plain"}, measure) == 400
    assert call(port, "/command", JSON, {"command": "load", "path": "x"}) == 400
    assert call(port, "/../journal.sqlite", {}) == 404
    assert [call(port, path, {}) for path in ("/spectrum?id=none", "/sample?id=none", "/list?start=0")] == [400] * 3
    assert call(port, "/command", JSON | {"Origin": f"http://127.0.0.1:{port}"}, measure) == 202
    assert (result := bench.measure())["seq"] == 2
    assert call(port, f"/sample?id={result['id']}", {}) == call(port, "/list", {}) == 200
    bench.close()
    until(lambda: not listening(port))


def test_the_token_guards_all_but_the_page_s_own_files(bench, port):
    bench.start(f"[web]\nport = {port}\nalways_token = true\n")
    file = bench.folder / "web-token"
    assert not file.stat().st_mode & stat.S_IRWXO
    for path, command in ("/state", None), ("/day.csv", None), ("/spectrum", None), ("/command", {"command": "skip"}):
        for wrong in {}, {"Authorization": "Bearer "}, {"Authorization": "Bearer é"}:
            assert call(port, path, JSON | wrong, command) == 403
    for method, path in ("POST", "/list?name=a"), ("POST", "/model?name=a"), ("DELETE", "/list"), ("GET", "/samples"):
        assert answer(port, method, path, FILE)[0] == 403
    assert call(port, "/", {}) == call(port, "/state", {"Authorization": f"Bearer {file.read_text()}"}) == 200
    assert file.read_text() not in bench.status.to_json()


@pytest.mark.parametrize(
    ("host", "needed"),
    [("127.0.0.1", False), ("::1", False), ("localhost", False), ("0.0.0.0", True), ("::", True), ("pi.local", True)],
)
def test_beyond_loopback_a_token_is_needed(host, needed):
    assert WebSettings(host=host).needs_token == needed  # only the setting: nothing is bound


def test_a_port_in_use_gives_one_sentence(bench, simulator):
    with pytest.raises(UserError, match="choose another host or port"):
        bench.start(f"[web]\nport = {simulator.port}\n")


def test_a_bad_upload_changes_nothing_and_leaves_nothing(bench, port):
    def upload(route, name, content, headers=FILE):
        status, body = answer(port, "POST", f"/{route}?name={quote(name)}", headers, content)
        assert status == 400
        return json.loads(body)["text"]

    bench.start(f"[web]\nport = {port}\n")
    before = set(bench.folder.rglob("*"))
    for name in "", "..", "../a.csv", "a\\b.csv", "a\0.csv", "长" * 90:
        assert "name cannot be used" in upload("list", name, b"")
    assert "octet-stream" in upload("list", "a.csv", b"", {"Content-Type": "text/plain"})
    assert "over 128 MiB" in upload("model", "a.onnx", None, FILE | {"Content-Length": str(2**28)})
    assert upload("list", "a.csv", b"").startswith("a.csv is empty")
    assert upload("model", "photo.jpg", b"\xff\xd8" * 99).startswith("photo.jpg is damaged or is not a model")
    assert answer(port, "DELETE", "/model?name=", {})[0] == 400
    with socket.create_connection(("127.0.0.1", port)) as link:  # the Wi-Fi drops in the middle
        head = "POST /list?name=a.csv HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Type: application/octet-stream\r\n"
        link.sendall(f"{head}Content-Length: 99\r\n\r\nsample_id\nA\nB\n".encode())
        link.shutdown(socket.SHUT_WR)
        with link.makefile() as reply:
            assert "Only part of a.csv arrived" in reply.read()
    assert (set(bench.folder.rglob("*")), bench.status.next.list_size, bench.status.models) == (before, None, [])


def test_every_sample_can_be_found_a_page_at_a_time(bench, port):
    def found(query):
        return [each["seq"] for each in json.loads(answer(port, "GET", f"/samples?{query}", {})[1])]

    bench.start(f"[web]\nport = {port}\n")
    for number in range(53):
        bench.measure(sample_id=f"p{number % 50}")
    assert found("") + found("before=4") == list(range(53, 0, -1))
    assert (found("id=p1"), found("id=p"), call(port, "/samples?before=x", {})) == ([52, 2], [], 400)
