"""The page's HTTP server.

It is the standard library's, which costs under 1 MiB where starlette and uvicorn cost 6, and which sleeps until
a request comes. The page asks for `state` with the edition that it has, and is answered when there is a newer.
"""

import json
import logging
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import IO, Any
from urllib.parse import parse_qsl

from pydantic import ValidationError

from fielddaemon.errors import UserError
from fielddaemon.station.commands.definitions import MAX_BYTES, Command, LoadList, LoadModel, UnloadModel
from fielddaemon.station.commands.station import Station
from fielddaemon.station.commands.table import parse_command
from fielddaemon.station.interfaces.web import downloads, sample_view, view
from fielddaemon.station.interfaces.web.access import keep_token, refusal
from fielddaemon.station.interfaces.web.uploads import Uploads
from fielddaemon.station.interfaces.web.wording import for_the_page
from fielddaemon.station.messages import Reply
from fielddaemon.station.settings.sections import WebSettings
from fielddaemon_models.runtime.names import STARTER

Submit = Callable[[Command], Future[Reply]]

LONGEST_WAIT_S = 10  # the page takes a longer silence for lost Wi-Fi
MOST_CONNECTIONS = 32
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FILES = {f"/{path.name}": path for path in Path(__file__).with_name("static").iterdir() if path.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger(__name__)


class _Server(ThreadingTCPServer):
    allow_reuse_address = sys.platform != "win32"
    daemon_threads = True
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, settings: WebSettings, station: Station, submit: Submit) -> None:
        self.station = station
        self.submit = submit
        self.token = keep_token(station.context.settings.state_dir) if settings.needs_token else None
        self.exporter = downloads.Exporter(station.context.settings.state_dir, station.journal.damaged)
        self.uploads = Uploads(station.context.settings.state_dir)
        self._room = threading.Semaphore(MOST_CONNECTIONS)
        self.address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
        try:
            super().__init__((settings.host, settings.port), _Handler)
        except OSError as error:
            raise UserError(
                f"The page cannot listen on {settings.host}:{settings.port} ({error.strerror}): "
                "choose another host or port."
            ) from error

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._room.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError):  # a phone that walks out of range is not worth a log line
                super().finish_request(request, client_address)
        finally:
            self._room.release()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        route, _, query = self.path.partition("?")
        if path := _FILES.get("/index.html" if route == "/" else route):
            self._send(HTTPStatus.OK, _TYPES[path.suffix], path.read_bytes())
        else:
            self._serve(route, dict(parse_qsl(query)))

    def do_POST(self) -> None:
        route, _, query = self.path.partition("?")
        self._serve(route, dict(parse_qsl(query)))

    def do_DELETE(self) -> None:
        self.do_POST()

    def log_message(self, *_: Any, **__: Any) -> None:
        """Requests are not logged: the page makes one every few seconds, and the log is on an SD card."""

    def _serve(self, route: str, query: dict[str, str]) -> None:
        station = self.server.station
        if why := refusal(self.headers, self.server.token):
            self._json({"text": why}, HTTPStatus.FORBIDDEN)
            return
        try:
            match self.command, route:
                case "GET", "/state":
                    station.changes.wait(query.get("after", ""), LONGEST_WAIT_S)
                    self._json(view.state(station))
                case "GET", "/spectrum":
                    self._json(sample_view.spectrum(station, query.get("id", "")))
                case "GET", "/sample":
                    self._json(sample_view.any_sample(station, query.get("id", "")))
                case "GET", "/list":
                    self._json(view.list_rows(station, query.get("start", "1")))
                case "GET", "/samples":
                    self._json(sample_view.search(station, query.get("id", ""), query.get("before", "")))
                case "GET", _ if route in downloads.TABLES:
                    self._file(self.server.exporter.table(route, query.get("midnight", "")), "text/csv")
                case "GET", downloads.REPORT:
                    self._file(self.server.exporter.report(query.get("midnight", "")), "text/html")
                case "GET", downloads.BACKUP:
                    self._file(self.server.exporter.backup(), "application/vnd.sqlite3")
                case "POST", "/list":
                    with self._upload(query) as path:
                        column, restart = query.get("id_column", "").strip() or None, "restart" in query
                        self._carry_out(LoadList, path=str(path), id_column=column, restart=restart)
                case "POST", "/model":
                    with self._upload(query) as path:
                        self._carry_out(LoadModel, path=str(path))
                case "POST", "/starter":
                    self._length_of("application/json")
                    self._carry_out(LoadModel, path=STARTER)
                case "DELETE", "/list":
                    self._carry_out(LoadList, none=True)
                case "DELETE", "/model":
                    self._carry_out(UnloadModel, name=query.get("name", ""))
                case "POST", "/command":
                    self._command(query.get("by", ""))
                case _:
                    self._json({"text": "There is no such page."}, HTTPStatus.NOT_FOUND)
        except UserError as error:
            self._json({"text": for_the_page(str(error), station)}, HTTPStatus.BAD_REQUEST)

    def _command(self, deadline: str) -> None:
        """Answered as soon as it is queued. Its outcome comes with the state, to every open page."""
        length = self._length_of("application/json")
        command = parse_command(self.rfile.read(min(length, MAX_BYTES + 1)))
        # TCP delivers what it holds when the Wi-Fi returns, by which time another leaf may be in the clip.
        if deadline.isdecimal() and time.monotonic() > float(deadline):
            raise UserError("It reached the station too late: send it again if it still holds.")
        outcome = self.server.submit(command)
        if outcome.done() and not outcome.result().ok:
            raise UserError(outcome.result().text)
        self._json({}, HTTPStatus.ACCEPTED)

    def _upload(self, query: dict[str, str]) -> AbstractContextManager[Path]:
        length = self._length_of("application/octet-stream")
        return self.server.uploads.received(query.get("name", ""), self.rfile, length)

    def _length_of(self, kind: str) -> int:
        """Of the request's body. A form on another site cannot send the kinds that are asked for."""
        length = self.headers.get("Content-Length", "")
        if self.headers.get_content_type() != kind or not (length.isdecimal() and len(length) < 13):
            raise UserError(f"Send it as {kind}, with its length.")
        return int(length)

    def _carry_out(self, kind: type[Command], **fields: Any) -> None:
        """A command that the page may not send itself, since it could name any file of the station's computer."""
        try:
            command = kind(**fields)
        except ValidationError as error:
            raise UserError("That name cannot be used: give 1 to 200 characters on one line.") from error
        if not (reply := self.server.submit(command).result()).ok:
            raise UserError(reply.text)
        self._json({"text": reply.text})

    def _file(self, making: AbstractContextManager[IO[bytes]], kind: str) -> None:
        with making as file:
            self._begin(HTTPStatus.OK, kind, file.seek(0, 2))
            file.seek(0)
            self.connection.sendfile(file)

    def _json(self, content: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(status, "application/json", json.dumps(content).encode())

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self._begin(status, kind, len(body))
        self.wfile.write(body)

    def _begin(self, status: HTTPStatus, kind: str, length: int) -> None:
        self.send_response_only(status)
        for name, value in {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": length, **_HEADERS}.items():
            self.send_header(name, str(value))
        self.end_headers()


@contextmanager
def serving(settings: WebSettings, station: Station, submit: Submit) -> Iterator[None]:
    stopping = threading.Event()

    def accept() -> None:
        while not stopping.is_set():
            server.handle_request()

    with _Server(settings, station, submit) as server:
        threading.Thread(target=accept, name="web", daemon=True).start()
        log.info("The page is on port %d: fielddaemon ctl page gives its address.", settings.port)
        try:
            yield
        finally:
            stopping.set()
            with suppress(OSError):
                server.socket.shutdown(socket.SHUT_RDWR)
