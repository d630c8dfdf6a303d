"""`train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fielddaemon.cli.cluster import DaskAddress, fits_on
from fielddaemon.cli.extras import needs_extra
from fielddaemon.cli.modelling import Factors, Group, Seed, Target, check_output, listed
from fielddaemon.cli.reading import Data, reads_data
from fielddaemon.errors import UserError
from fielddaemon.notices import tell

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions

app = typer.Typer()


@app.command()
@reads_data(joins=True)
def train(
    data: Data,
    target: Target,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    group: Group = None,
    split: Annotated[str | None, typer.Option(help="COLUMN or COLUMN=VALUE: rows to keep as a final test.")] = None,
    test: Annotated[list[Path] | None, typer.Option(metavar="DATA", help="Other data to use as a final test.")] = None,
    holdout: Annotated[
        Literal["random", "group", "kennard-stone", "spxy", "equal-interval"] | None,
        typer.Option(help="Choose a final test set in this way."),
    ] = None,
    holdout_share: Annotated[float, typer.Option(help="The share of the samples that --holdout takes.")] = 0.25,
    factors: Factors = "",
    unit: Annotated[str, typer.Option(help="The target's unit.")] = "",
    recipe: Annotated[str | None, typer.Option(help="A shipped recipe's name, or a TOML file.")] = None,
    max_bands: Annotated[int | None, typer.Option(min=1, help="Make a compact model of at most N bands.")] = None,
    seed: Seed = 0,
    name: Annotated[str | None, typer.Option(help="The T in pred_T. By default, the target.")] = None,
    dask: DaskAddress = None,
    *,
    reading: "ReadingOptions",
) -> None:
    """Train and validate a model, and write a report beside it."""
    with needs_extra("train"):
        from fielddaemon.cli.progress import progress_bar
        from fielddaemon.training.report import training_report
        from fielddaemon.training.samples import read_training_set
        from fielddaemon.training.summary import summary
        from fielddaemon_models import training
        from fielddaemon_models.recipes import Recipe
        from fielddaemon_models.recipes.choices import default_recipe
        from fielddaemon_models.sampling import SPLITS

    check_output(output, ".onnx")
    if sum(map(bool, (split, test, holdout))) > 1:
        raise UserError("--split, --test and --holdout each name a test set: give only one.")
    if holdout == "group" and not group:
        raise UserError("--holdout group needs to know the groups: add --group COLUMN.")
    model_name = (target if name is None else name).strip()
    if not model_name or not model_name.isprintable():
        raise UserError(f"{model_name!r} cannot head a column of results: give the model a printable --name.")
    factor_names = listed(factors)
    steps = Recipe.load(recipe) if recipe else default_recipe(bool(factor_names))
    chosen = read_training_set(data, reading, target, group=group, factors=factor_names, split=split, test=test or [])
    samples = chosen.samples
    held = SPLITS[holdout](samples.x, samples.y, samples.units, holdout_share, seed) if holdout else chosen.test
    with fits_on(dask), progress_bar("Training") as progress:
        result = training.train(
            samples,
            steps.with_at_most(max_bands) if max_bands else steps,
            target=chosen.target,
            name=model_name,
            unit=unit,
            test=held,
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
