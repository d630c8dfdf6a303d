"""`select` and `adapt`, which need no training library."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fielddaemon.cli.modelling import (
    FindRepeats,
    KeepDoubted,
    KeepSuspectValues,
    ModellingCommand,
    Overwrite,
    value_name,
)
from fielddaemon.cli.predict import ModelName
from fielddaemon.cli.reading import Data, reads_data
from fielddaemon.errors import UserError
from fielddaemon.notices import tell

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
    *,
    reading: "ReadingOptions",
) -> None:
    """Name the samples most worth sending to the laboratory, the most useful first, as CSV."""
    from fielddaemon.tables.writing import print_csv
    from fielddaemon.training.selecting import selection_rows

    print_csv(selection_rows(data, reading, count, model, by, keep_doubted))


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
    from fielddaemon.training import adapting
    from fielddaemon.training.outputs import check_model_output, write_output
    from fielddaemon.training.report.adaptation import adaptation_report, summary
    from fielddaemon.training.samples import Checks
    from fielddaemon_models.runtime import load_models

    if bool(target) == bool(paired):
        raise UserError("Give either --target COLUMN, or --paired with the same samples from the old instrument.")
    models, checks = load_models(model), Checks(find_repeats, keep_doubted, keep_suspect_values)
    if target:
        lessons = adapting.from_values(models, data, reading, target, checks)
    else:
        lessons = adapting.from_pairs(models, data, paired or [], reading, keep_doubted)
    if len(lessons) > 1 and (name or unit):
        raise UserError("--name and --unit are for one value: adapt the values one at a time.")
    targets = adapting.targets_after(models, lessons)
    # The old model may be all that is left of a season's work, so only an adapted one is replaced.
    report = check_model_output(output, targets, overwrite, kind="adapted")
    results = adapting.adapted(models, lessons, name and value_name(name), unit, keep_suspect_values)
    write_output(output, results[-1].file)
    write_output(report, adaptation_report(targets, lessons, results).encode())
    for lesson, result in zip(lessons, results, strict=True):
        tell("\n".join(summary(lesson, result)))
    tell(f"Wrote {output} ({len(results[-1].file) / 1024:.0f} KiB) and {report}.")
