"""`run`, `export`, `doctor` and `capture`."""

import sys
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from fielddaemon.cli import ctl
from fielddaemon.cli.ctl import DEFAULT_CONFIG
from fielddaemon.errors import UserError

app = typer.Typer()

Config = Annotated[Path, typer.Option(help="The station's settings.")]


def day_option(text: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=text)


@app.command()
def run(config: Config = DEFAULT_CONFIG) -> None:
    """Run the station until it is stopped."""
    from fielddaemon.station.service import daemon

    daemon.run(config)


# For the list of commands: `main` goes straight to `ctl`.
app.command("ctl", help=ctl.SUMMARY)(lambda: ctl.main([]))


@app.command()
def doctor(config: Config = DEFAULT_CONFIG) -> None:
    """Check everything that the station needs, without disturbing it, and say what to do about each fault."""
    import logging

    from fielddaemon.station.service.doctor.checks import examine

    logging.disable()  # the findings say it all
    faulty = {}
    for finding in examine(config):
        print(finding, flush=True)
        if finding.verdict == "FAULT":
            faulty[finding.part] = True
    if faulty:
        raise UserError(f"Something is wrong with the {', '.join(faulty)}: do what the lines marked FAULT say.")


@app.command()
def export(
    config: Config = DEFAULT_CONFIG,
    date: Annotated[datetime | None, day_option("Only this day, in local time.")] = None,
    since: Annotated[datetime | None, day_option("From this day on.")] = None,
    until: Annotated[datetime | None, day_option("Up to and including this day.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Rejected and withdrawn ones too.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Counts of each scan, dark and white.")] = False,
    estimates: Annotated[bool, typer.Option("--estimates", help="Factor models' results instead.")] = False,
    calibrated: Annotated[bool, typer.Option(help="Apply the panel's calibration, where there was one.")] = True,
    model: Annotated[list[Path] | None, typer.Option(help="Predict again with this model.")] = None,
) -> None:
    """Print the accepted samples as CSV that `train` reads. The station may be running or not."""
    from fielddaemon.station.journal import export as rows
    from fielddaemon.station.journal import selection
    from fielddaemon.station.journal.store import JournalReader
    from fielddaemon.station.models.registry import open_models
    from fielddaemon.station.settings.file import read_state_dir
    from fielddaemon.tables.writing import print_csv

    if (date and (since or until)) or raw + estimates + bool(model) > 1:
        raise UserError(
            "Those options exclude each other: give --date or a range, and one of --raw, --estimates and --model."
        )
    first, last = (day.date() if day else None for day in (date or since, date or until))
    models = open_models(model or [])
    if wrong := next((each for each in models if each.info.factors), None):
        raise UserError(f"The model {wrong.info.name} takes factors, not spectra: use predict on export --estimates.")
    with closing(JournalReader(read_state_dir(config))) as journal:
        journal.freeze()
        samples = partial(selection.between, journal, first, last, everything)
        if estimates:
            print_csv(rows.estimate_rows(journal, first, last, everything))
        elif raw:
            print_csv(rows.count_rows(journal, samples, everything))
        else:
            print_csv(rows.sample_rows(journal, samples, everything, calibrated, models))


@app.command()
def capture(
    port: Annotated[Path, typer.Argument(help="A serial port, such as /dev/ttyUSB0.")],
    baud: int = 9600,
    framing: Annotated[str, typer.Option(help="Data bits, parity and stop bits.")] = "8N1",
) -> None:
    """Show every byte that a meter sends, to find its port settings and its pattern."""
    from fielddaemon_drivers.serial_lines import open_port, read_some

    with suppress(KeyboardInterrupt), open_port(str(port), baud, framing) as link:
        print("Take a reading. If it is unreadable, try another --baud. Press Ctrl+C to stop.", file=sys.stderr)
        while True:
            print(f"{datetime.now():%H:%M:%S}  {repr(read_some(link))[1:]}", flush=True)
