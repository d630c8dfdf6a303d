"""`ctl`: each subcommand is one command to the running station. It imports little, so that it starts quickly."""

import json
import math
import sys
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Context, Option

from fielddaemon.errors import UserError
from fielddaemon.station.config.file import read_state_dir
from fielddaemon.station.control.client import ask

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)

Config = Annotated[Path, Option(help="The station's settings.")]
DEFAULT_CONFIG = Path("station.toml")
ResultId = Annotated[str | None, Option("--result", metavar="ID", help="A result's id; by default the last sample.")]
IdColumn = Annotated[str | None, Option("--id", metavar="COLUMN", help="The column of sample IDs.")]


def day_option(text: str) -> Any:
    return Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=text)


@dataclass(frozen=True)
class Line:
    """The way to the station."""

    config: Path
    as_json: bool
    command_id: str | None

    def send(self, **command: object) -> None:
        reply = ask(read_state_dir(self.config), {"id": self.command_id, **command})
        if self.as_json:
            print(json.dumps(reply["message"] or {"ok": reply["ok"], "text": reply["text"]}), flush=True)
        elif reply["ok"]:
            print(reply["text"], flush=True)
        if not reply["ok"]:
            raise UserError(reply["text"])


@app.callback()
def options(
    context: Context,
    config: Config = DEFAULT_CONFIG,
    as_json: Annotated[bool, Option("--json", help="Print the outcome as JSON.")] = False,
    command_id: Annotated[str | None, Option(help="Sent twice with one ID, a command is carried out once.")] = None,
) -> None:
    """Tell a running station what to do, and wait for the outcome."""
    context.obj = Line(config, as_json, command_id)


@app.command()
def status(context: Context) -> None:
    """Say what the station is waiting for, and how many results are unsent."""
    context.obj.send(command="status")


@app.command()
def reference(
    context: Context,
    already_warm: Annotated[
        bool, Option("--already-warm", help="End the warm-up: the FieldSpec was on before the station.")
    ] = False,
) -> None:
    """Optimise, and take the dark and the white, with the panel in place."""
    context.obj.send(command="reference", already_warm=already_warm)


@app.command()
def check(context: Context) -> None:
    """With the panel in place, report the drift since the reference."""
    context.obj.send(command="check")


@app.command()
def measure(
    context: Context, sample_id: Annotated[str | None, Argument(help="By default, the sample that is next.")] = None
) -> None:
    """Measure the sample that is in place. Fails if the measurement is rejected."""
    context.obj.send(command="measure", sample_id=sample_id)


@app.command()
def retake(
    context: Context, position: Annotated[int | None, Argument(help="By default the odd one, or the last.")] = None
) -> None:
    """Measure one position of the last sample again."""
    context.obj.send(command="retake", position=position)


# Unknown options pass through so that a value may be negative.
@app.command(context_settings={"ignore_unknown_options": True})
def meter(context: Context, value: str, result_id: ResultId = None) -> None:
    """Add a meter reading to the sample last measured."""
    try:
        number = float(value.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise UserError(f"{value!r} is not a reading: give the number that the meter shows, such as 42.5.")
    context.obj.send(command="meter", value=number, result_id=result_id)


@app.command()
def meter_file(
    context: Context,
    table: Path,
    value: Annotated[str, Option(metavar="COLUMN", help="The column of readings.")],
    id_column: IdColumn = None,
    in_order: Annotated[
        int | None, Option(min=1, metavar="N", help="There are no IDs: each sample has N rows, in the order measured.")
    ] = None,
    date: Annotated[datetime | None, day_option("Only samples of this day.")] = None,
) -> None:
    """Add the readings in a file that was downloaded from the meter. None is added twice."""
    from fielddaemon.station.journal.store import JournalReader
    from fielddaemon.station.meter.download import commands_for

    state_dir = read_state_dir(context.obj.config)
    with closing(JournalReader(state_dir)) as journal:
        commands, strangers = commands_for(journal, table, value, id_column, in_order, date.date() if date else None)
    replies = [ask(state_dir, command) for command in commands]
    taken = [reply for reply in replies if reply["ok"]]
    known = sum(reply["repeat"] for reply in taken)
    print(f"Added {len(taken) - known} readings; {known} were there already.")
    problems = [reply["text"] for reply in replies if not reply["ok"]]
    if strangers:
        names = ", ".join(strangers[:10]) + (" and more" if len(strangers) > 10 else "")
        problems.append(f"No accepted sample is named {names}: check the IDs, or give their column with --id.")
    if problems:
        raise UserError("\n".join(problems))


@app.command()
def undo(
    context: Context,
    meter: Annotated[bool, Option("--meter", help="Withdraw the last meter reading instead.")] = False,
    result_id: ResultId = None,
) -> None:
    """Withdraw the last measurement, and tell subscribers."""
    context.obj.send(command="undo", meter=meter, result_id=result_id)


@app.command()
def relabel(context: Context, sample_id: str, result_id: ResultId = None) -> None:
    """Give the last sample another ID."""
    context.obj.send(command="relabel", sample_id=sample_id, result_id=result_id)


@app.command()
def note(context: Context, text: str, result_id: ResultId = None) -> None:
    """Keep a note with the last sample."""
    context.obj.send(command="note", text=text, result_id=result_id)


@app.command()
def operator(context: Context, name: Annotated[str | None, Argument(help="Leave out for nobody.")] = None) -> None:
    """Say who is measuring."""
    context.obj.send(command="operator", name=name)


@app.command("list")
def load_list(
    context: Context,
    table: Annotated[Path | None, Argument(help="Leave out to do without a list.")] = None,
    id_column: IdColumn = None,
) -> None:
    """Start on a sample list, from its first row."""
    context.obj.send(command="list", path=table and str(table.absolute()), id_column=id_column)


@app.command("next")
def set_next(context: Context, sample_id: str) -> None:
    """Say which sample is next. The list, or else the count, goes on from it."""
    context.obj.send(command="next", sample_id=sample_id)


@app.command()
def skip(context: Context) -> None:
    """Pass over the next sample, or over the positions that one still lacks."""
    context.obj.send(command="skip")


@app.command()
def back(context: Context) -> None:
    """Go back one row in the list."""
    context.obj.send(command="back")


@app.command()
def load(context: Context, model: Path) -> None:
    """Use a model from now on, in place of any of the same name, if it passes its self-test."""
    context.obj.send(command="load", path=str(model.absolute()))


@app.command()
def unload(context: Context, name: str) -> None:
    """Stop using the model of that name."""
    context.obj.send(command="unload", name=name)


@app.command()
def estimate(
    context: Context,
    factors: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...")] = None,
    sample_id: Annotated[str | None, Option("--sample", metavar="ID")] = None,
) -> None:
    """Run the factor models. A factor that is left out keeps its last value until that is stale."""
    if wrong := next((each for each in factors or [] if "=" not in each), None):
        raise UserError(f"{wrong} has no value: write each factor as NAME=VALUE.")
    context.obj.send(
        command="estimate", factors=dict(each.split("=", 1) for each in factors or []), sample_id=sample_id
    )


@app.command()
def keys(context: Context) -> None:
    """Listen to a pedal or barcode reader: Enter takes the next step, and an ID before it is measured."""
    for line in sys.stdin:
        command = {"command": "measure", "sample_id": line.strip()} if line.strip() else {"command": "step"}
        try:
            context.obj.send(id=None, **command)
        except UserError as error:
            print(f"\a{error}", file=sys.stderr)


@app.command()
def page(
    context: Context,
    address: Annotated[str | None, Option(help="This computer's address, as the phone reaches it.")] = None,
) -> None:
    """Show the page's address, and a QR code that pairs a phone. Whoever sees the code can drive the station."""
    import segno

    from fielddaemon.station.settings import load_settings
    from fielddaemon.station.web.access import page_address

    settings = load_settings(context.obj.config)
    if settings.web is None:
        raise UserError(f"The page is off: add a [web] section to {context.obj.config}.")
    url = page_address(settings.web, settings.state_dir, address)
    if settings.web.needs_token:
        segno.make_qr(url).terminal(sys.stderr, compact=True)
    print(url)
