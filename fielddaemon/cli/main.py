"""The `fielddaemon` command: gathers the subcommands and turns expected failures into one sentence."""

import os
import sys

from fielddaemon.errors import UserError
from fielddaemon_drivers.errors import DriverError
from fielddaemon_models.errors import ModelError


def main() -> None:
    try:
        if sys.argv[1:2] == ["ctl"]:
            from fielddaemon.cli import ctl

            ctl.main(sys.argv[2:])
        else:
            _run_with_typer()
    except (UserError, DriverError, ModelError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except MemoryError:
        sys.exit("This computer has too little memory for the data: split them into several runs.")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush would complain
        sys.exit(1)
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"Cannot use {error.filename} ({error.strerror}): check the path and its permissions.")


def _run_with_typer() -> None:
    import typer

    from fielddaemon.cli import adapt, compare, convert, demo, predict, published, simulate, station, train, validate

    app = typer.Typer(
        help="Train leaf models, and run them in the field beside an ASD FieldSpec.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in (demo, train, compare, predict, validate, adapt, published, convert, simulate, station):
        app.add_typer(module.app)
    app(prog_name="fielddaemon")
