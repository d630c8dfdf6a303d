"""`convert`."""

from itertools import chain
from typing import TYPE_CHECKING

import typer

from fielddaemon.cli.reading import Data, reads_data

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions

app = typer.Typer()


@app.command()
@reads_data(joins=True)
def convert(data: Data, *, reading: "ReadingOptions") -> None:
    """Print any data as one tidy CSV: sample_id, the other columns, then reflectance by wavelength."""
    from fielddaemon.tables import read_data
    from fielddaemon.tables.columns import unused_name
    from fielddaemon.tables.table import folded
    from fielddaemon.tables.writing import print_csv

    table = read_data(data, reading)
    others = {
        unused_name(f"{name}_data", table.columns) if folded(name) == "sample_id" else name: cells
        for name, cells in table.columns.items()
        if name != table.id_column or cells != table.ids
    }
    header = ["sample_id", *others, *(f"{nm:.10g}" for nm in table.wavelengths)]
    texts = zip(table.ids, *others.values(), strict=True)
    print_csv(chain([header], ((*text, *row.tolist()) for text, row in zip(texts, table.reflectance, strict=True))))
