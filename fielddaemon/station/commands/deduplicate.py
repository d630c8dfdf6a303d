"""A command that is sent twice with one id is carried out once, across restarts too."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from fielddaemon.errors import UserError
from fielddaemon.station.commands.definitions import Command
from fielddaemon.station.journal.errors import JournalError
from fielddaemon.station.journal.store import Journal
from fielddaemon.station.messages import Reply

_INTERRUPTED = Reply(
    ok=False, text="The station stopped during this command: see whether it took effect, or send it with a new id."
)


def deduplicate(journal: Journal, carry_out: Callable[[Command], Reply], command: Command) -> Reply:
    """The id is noted first. That needs no sync, since the command's own commit carries it to the disk."""
    if command.id is None:
        return carry_out(command)
    name = f"command:{command.id}"
    digest = hashlib.sha256(command.model_dump_json(exclude_defaults=True).encode() + command.command.encode())
    content = digest.hexdigest()[:16]
    if earlier := journal.recall(name):
        if earlier["content"] != content:
            raise UserError(f"The id {command.id} was used for another command: give each command its own.")
        return Reply.model_validate(earlier.get("reply", _INTERRUPTED)).model_copy(update={"repeat": True})
    journal.remember(name, {"content": content}, synced=False)
    reply = carry_out(command)
    with suppress(JournalError):  # it was carried out, whether or not there is room to say so again
        journal.remember(name, {"content": content, "reply": reply.model_dump()}, synced=False)
    return reply
