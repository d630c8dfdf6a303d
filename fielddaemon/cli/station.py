"""`run` and `ctl`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fielddaemon.errors import UserError

app = typer.Typer()
ctl = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(ctl, name="ctl")

Config = Annotated[Path, typer.Option(help="The station's settings.")]
DEFAULT_CONFIG = Path("station.toml")


@app.command()
def run(config: Config = DEFAULT_CONFIG) -> None:
    """Run the station until it is stopped."""
    from fielddaemon.station import daemon

    daemon.run(config)


@ctl.callback()
def options(
    context: typer.Context,
    config: Config = DEFAULT_CONFIG,
    as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")] = False,
) -> None:
    """Tell a running station what to do, and wait for the outcome."""
    context.obj = config, as_json


@ctl.command()
def status(context: typer.Context) -> None:
    """Say what the station is waiting for, and how many results are unsent."""
    _send(context, command="status")


@ctl.command()
def reference(
    context: typer.Context,
    already_warm: Annotated[
        bool, typer.Option("--already-warm", help="End the warm-up: the FieldSpec was on before the station.")
    ] = False,
) -> None:
    """Optimise, and take the dark and the white, with the panel in place."""
    _send(context, command="reference", already_warm=already_warm)


@ctl.command()
def measure(
    context: typer.Context,
    sample_id: Annotated[str | None, typer.Argument(help="By default, the station's name and a count.")] = None,
) -> None:
    """Measure the sample that is in place. Fails if the measurement is rejected."""
    _send(context, command="measure", sample_id=sample_id)


def _send(context: typer.Context, **command: object) -> None:
    from fielddaemon.station.config.file import read_state_dir
    from fielddaemon.station.control.client import ask

    config, as_json = context.obj
    reply = ask(read_state_dir(config), command)
    if as_json:
        print(json.dumps(reply["message"] or {"ok": reply["ok"], "text": reply["text"]}))
    elif reply["ok"]:
        print(reply["text"])
    if not reply["ok"]:
        raise UserError(reply["text"])
