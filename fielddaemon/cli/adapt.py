"""`select` and `adapt`, which need no training library."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fielddaemon
from fielddaemon.cli.modelling import (
    FindRepeats,
    KeepDoubted,
    KeepSuspectValues,
    ModellingCommand,
    Overwrite,
    tell_about,
)
from fielddaemon.cli.output import OverwriteTable, TableOutput, put_out
from fielddaemon.cli.predict import ModelName
from fielddaemon.cli.reading import Data, reads_data

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions

app = typer.Typer()


@app.command()
@reads_data(joins=False)
def select(
    data: Data,
    count: Annotated[int, typer.Option("-n", "--count", min=1, metavar="N", help="How many samples to name.")],
    model: Annotated[str | None, typer.Option("--model", metavar="MODEL", help="The model to be adapted.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Spread them over these groups.")] = None,
    keep_doubted: KeepDoubted = False,
    output: TableOutput = None,
    overwrite: OverwriteTable = False,
    *,
    reading: "ReadingOptions",
) -> None:
    """Name the samples most worth sending to the laboratory, the most useful first, as CSV."""
    chosen = fielddaemon.select(data, count, model=model, by=by, keep_doubted=keep_doubted, **vars(reading))
    put_out(chosen, output, overwrite)


@app.command(cls=ModellingCommand)
@reads_data(joins=True)
def adapt(
    model: ModelName,
    data: Data,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    target: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="The column of local values. It may be given again.")
    ] = None,
    paired: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATA", help="Instead of values: the same samples, from the model's own instrument."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The T in pred_T. By default, the old model's.")] = None,
    unit: Annotated[str | None, typer.Option(help="The local values' unit, if not the old model's.")] = None,
    find_repeats: FindRepeats = True,
    keep_doubted: KeepDoubted = False,
    keep_suspect_values: KeepSuspectValues = False,
    overwrite: Overwrite = False,
    *,
    reading: "ReadingOptions",
) -> None:
    """Correct any model with five or more local values, and write a report beside the new one."""
    new = fielddaemon.adapt(
        model,
        data,
        target,
        paired=paired or None,
        name=name,
        unit=unit,
        find_repeats=find_repeats,
        keep_doubted=keep_doubted,
        keep_suspect_values=keep_suspect_values,
        output=output,
        overwrite=overwrite,
        **vars(reading),
    )
    tell_about(new, output)
