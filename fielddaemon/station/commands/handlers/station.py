"""`status`, `operator` and `time`."""

from fielddaemon.station.commands.context import Context
from fielddaemon.station.commands.definitions import GetStatus, SetOperator, SetTime
from fielddaemon.station.commands.status import current_status, describe
from fielddaemon.station.messages import Reply


def status(context: Context, _: GetStatus) -> Reply:
    return Reply.of(now := current_status(context), describe(now))


def set_operator(context: Context, command: SetOperator) -> Reply:
    context.tracker.set_operator(command.name)
    return Reply(ok=True, text=f"The operator is {command.name}." if command.name else "No operator is named.")


def set_time(context: Context, command: SetTime) -> Reply:
    clock = context.records.clock
    clock.tell("phone", command.unix_time)
    return Reply(ok=True, text=f"The station's time is now from the {clock.now().time_source}.")
