"""`train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fielddaemon.cli.extras import needs_extra
from fielddaemon.cli.reading import Data, reads_data
from fielddaemon.errors import UserError

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions

app = typer.Typer()


@app.command()
@reads_data(joins=True)
def train(
    data: Data,
    target: Annotated[str, typer.Option(help="The column to predict.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    group: Annotated[str | None, typer.Option(help="Validate on whole groups of this column, such as plots.")] = None,
    split: Annotated[str | None, typer.Option(help="COLUMN or COLUMN=VALUE: rows to keep as a final test.")] = None,
    test: Annotated[list[Path] | None, typer.Option(metavar="DATA", help="Other data to use as a final test.")] = None,
    factors: Annotated[str, typer.Option(help="Predict from these columns (A,B,C) instead of spectra.")] = "",
    unit: Annotated[str, typer.Option(help="The target's unit.")] = "",
    recipe: Annotated[str | None, typer.Option(help="A shipped recipe's name, or a TOML file.")] = None,
    max_bands: Annotated[int | None, typer.Option(min=1, help="Make a compact model of at most N bands.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    name: Annotated[str | None, typer.Option(help="The T in pred_T. By default, the target.")] = None,
    *,
    reading: "ReadingOptions",
) -> None:
    """Train and validate a model, and write a report beside it."""
    with needs_extra("train"):
        from fielddaemon.cli.progress import progress_bar, tell
        from fielddaemon.training.report import training_report
        from fielddaemon.training.samples import read_training_set
        from fielddaemon.training.summary import summary
        from fielddaemon_models import training
        from fielddaemon_models.recipes import Recipe

    if output.suffix.lower() != ".onnx" or not output.parent.is_dir():
        raise UserError(f"Cannot write the model to {output}: give a name ending in .onnx, in a folder that exists.")
    model_name = (target if name is None else name).strip()
    if not model_name or not model_name.isprintable():
        raise UserError(f"{model_name!r} cannot head a column of results: give the model a printable --name.")
    factor_names = [each for each in factors.split(",") if each.strip()]
    steps = Recipe.load(recipe or ("factors" if factor_names else "default"))
    chosen = read_training_set(data, reading, target, group=group, factors=factor_names, split=split, test=test or [])
    with progress_bar("Training") as progress:
        result = training.train(
            chosen.samples,
            steps.with_at_most(max_bands) if max_bands else steps,
            target=chosen.target,
            name=model_name,
            unit=unit,
            test=chosen.test,
            seed=seed,
            panel_calibrated=chosen.panel_calibrated,
            progress=progress,
        )
    # Renamed into place, so that an interruption never leaves half a model where a good one was.
    partial = output.with_name(output.name + ".partial")
    partial.write_bytes(result.file)
    partial.replace(output)
    report = output.with_suffix(".html")
    report.write_text(training_report(result), encoding="utf-8")
    tell(summary(result, output, report))
