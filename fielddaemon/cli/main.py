"""The `fielddaemon` command: gathers the subcommands and turns expected failures into one sentence."""

import sys

import typer

from fielddaemon.cli import compare, convert, demo, predict, simulate, station, train
from fielddaemon.errors import UserError
from fielddaemon_drivers.errors import DriverError
from fielddaemon_models.errors import ModelError

app = typer.Typer(
    help="Train leaf models, and run them in the field beside an ASD FieldSpec.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (demo, train, compare, predict, convert, simulate, station):
    app.add_typer(module.app)


def main() -> None:
    try:
        app(prog_name="fielddaemon")
    except (UserError, DriverError, ModelError) as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit("This computer has too little memory for the data: split them into several runs.")
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"Cannot use {error.filename} ({error.strerror}): check the path and its permissions.")
