"""`-o`, for every command that prints a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from fielddaemon.api.results import ResultTable

TableOutput = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the table to this .csv or .xlsx file.")
]
OverwriteTable = Annotated[bool, typer.Option("--overwrite", help="Replace a file of another kind.")]


def put_out(table: "ResultTable", output: Path | None, overwrite: bool) -> None:
    from fielddaemon.tables.output import write_table

    write_table(table.rows(), output, table.inputs, overwrite)
