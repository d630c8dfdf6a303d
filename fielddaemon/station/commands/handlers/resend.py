"""`resend`: publishing again what the broker has already had."""

from datetime import date, datetime, time

from fielddaemon.errors import UserError
from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import Resend
from fielddaemon.station.journal.entry import as_utc
from fielddaemon.station.journal.selection import seqs_before
from fielddaemon.station.messages import Reply


def resend(context: Context, command: Resend) -> Reply:
    if context.resend is None:
        raise UserError("There is no broker to send to: add an [mqtt] section to station.toml.")
    if (command.seq is None) == (command.since is None):
        raise UserError("Say where to begin: give either a result's seq or a date.")
    if (
        before := seqs_before(context.journal, command.seq, _midnight(command.since) if command.since else None)
    ) is None:
        last = context.journal.last_seq("result")
        raise UserError(f"There is nothing from there on: choose an earlier date, or a seq of at most {last}.")
    context.resend(before)
    results, events = (context.journal.last_seq(topic) - before[topic] for topic in ("result", "event"))
    return Reply(
        ok=True, text=f"Sending again, from seq {before['result'] + 1}: {results} results and {events} events."
    )


def _midnight(day: str) -> str:
    try:
        return as_utc(datetime.combine(date.fromisoformat(day), time.min))
    except (ValueError, OverflowError) as error:
        raise UserError(f"{day!r} is not a date: write it as YYYY-MM-DD.") from error
