"""The `ctl` end of the socket. It imports only the standard library, so that it starts quickly."""

import json
import socket
from pathlib import Path
from typing import Any

from fielddaemon.errors import UserError
from fielddaemon.station.interfaces.control.address import require_unix, socket_address

STATUS_TIMEOUT_S = 10


def ask(state_dir: Path, command: dict[str, object]) -> dict[str, Any]:
    """Send a command and wait for its `Reply`. The instrument's own time-outs bound the wait."""
    require_unix()
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(STATUS_TIMEOUT_S if command["command"] == "status" else None)
        try:
            with socket_address(state_dir) as address:
                link.connect(address)
        except PermissionError as error:
            raise UserError(
                f"You may not use the station in {state_dir}: run ctl as its user, or join its group."
            ) from error
        except OSError as error:
            raise UserError(f"No station is running in {state_dir}: start it with fielddaemon run.") from error
        try:
            link.sendall(json.dumps(command).encode() + b"\n")
            with link.makefile("rb") as replies:
                reply: dict[str, Any] = json.loads(replies.readline())
        except (OSError, ValueError) as error:
            raise UserError(
                "The station stopped before it answered: start it again, and see in its status "
                "whether the command was carried out."
            ) from error
    return reply
