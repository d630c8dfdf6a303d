"""`convert`."""

from typing import TYPE_CHECKING

import typer

import fielddaemon
from fielddaemon.cli.output import OverwriteTable, TableOutput, put_out
from fielddaemon.cli.reading import Data, reads_data

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions

app = typer.Typer()


@app.command()
@reads_data(joins=True)
def convert(
    data: Data, output: TableOutput = None, overwrite: OverwriteTable = False, *, reading: "ReadingOptions"
) -> None:
    """Print any data as one tidy CSV: sample_id, the other columns, then reflectance by wavelength."""
    put_out(fielddaemon.read(data, **vars(reading)), output, overwrite)
