"""`train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fielddaemon.cli.cluster import DaskAddress, fits_on
from fielddaemon.cli.extras import needs_extra
from fielddaemon.cli.modelling import (
    Factors,
    FindRepeats,
    Group,
    KeepDoubted,
    KeepSuspectValues,
    ModellingCommand,
    Overwrite,
    Seed,
    listed,
    value_name,
)
from fielddaemon.cli.reading import Data, reads_data
from fielddaemon.errors import UserError
from fielddaemon.notices import tell

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions
    from fielddaemon.training.samples import TrainingSet

app = typer.Typer()


@app.command(cls=ModellingCommand)
@reads_data(joins=True)
def train(
    data: Data,
    target: Annotated[list[str], typer.Option(metavar="COLUMN", help="The column to predict. May be repeated.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    group: Group = None,
    split: Annotated[str | None, typer.Option(help="COLUMN or COLUMN=VALUE: rows to keep as a final test.")] = None,
    test: Annotated[list[Path] | None, typer.Option(metavar="DATA", help="Other data to use as a final test.")] = None,
    holdout: Annotated[
        Literal["random", "group", "kennard-stone", "spxy", "equal-interval"] | None,
        typer.Option(help="Choose a final test set in this way."),
    ] = None,
    holdout_share: Annotated[
        float | None, typer.Option(help="The share of the samples that --holdout takes: 0.25 by default.")
    ] = None,
    factors: Factors = "",
    unit: Annotated[list[str] | None, typer.Option(help="The unit, once for each target.")] = None,
    recipe: Annotated[str | None, typer.Option(help="A shipped recipe's name, or a TOML file.")] = None,
    max_bands: Annotated[int | None, typer.Option(min=1, help="Make a compact model of at most N bands.")] = None,
    seed: Seed = 0,
    name: Annotated[
        list[str] | None, typer.Option(help="The T in pred_T, once for each target. By default, the target.")
    ] = None,
    find_repeats: FindRepeats = True,
    keep_doubted: KeepDoubted = False,
    keep_suspect_values: KeepSuspectValues = False,
    overwrite: Overwrite = False,
    dask: DaskAddress = None,
    *,
    reading: "ReadingOptions",
) -> None:
    """Train and validate a model, and write a report beside it."""
    with needs_extra("train"):
        from rich.markup import escape

        from fielddaemon.cli.progress import progress_bar
        from fielddaemon.training.left_out import row_counts
        from fielddaemon.training.outputs import check_model_output, write_output
        from fielddaemon.training.report.training import training_report
        from fielddaemon.training.samples import Checks, read_training_sets
        from fielddaemon.training.summary import summary
        from fielddaemon_models import training
        from fielddaemon_models.errors import ModelError
        from fielddaemon_models.graph.draft import merged
        from fielddaemon_models.recipes import Recipe
        from fielddaemon_models.recipes.choices import default_recipe
        from fielddaemon_models.runtime import ModelFile
        from fielddaemon_models.sampling import SPLITS

    if sum(map(bool, (split, test, holdout))) > 1:
        raise UserError("--split, --test and --holdout each name a test set: give only one.")
    if holdout == "group" and not group:
        raise UserError("--holdout group needs to know the groups: add --group COLUMN.")
    if holdout_share is not None and not holdout:
        raise UserError("--holdout-share is for --holdout: add --holdout random, or another method.")
    names, units = _names(target, name), _for_each(target, "unit", unit or [""] * len(target))
    report = check_model_output(output, target, overwrite)
    factor_names = listed(factors)
    steps = Recipe.load(recipe) if recipe else default_recipe(bool(factor_names))
    checks = Checks(find_repeats, keep_doubted, keep_suspect_values)
    sets = read_training_sets(
        data, reading, target, group=group, factors=factor_names, split=split, test=test or [], checks=checks
    )
    share = 0.25 if holdout_share is None else holdout_share

    def trained(chosen: "TrainingSet", name: str, unit: str) -> training.Training:
        samples = chosen.samples
        held = SPLITS[holdout](samples.x, samples.y, samples.units, share, seed) if holdout else chosen.test
        with progress_bar(f"Training {escape(name)}") as progress:
            return training.train(
                samples,
                steps.with_at_most(max_bands) if max_bands else steps,
                target=chosen.target,
                name=name,
                unit=unit,
                test=held,
                test_method=_test_method(split, test, holdout, share),
                left_out=row_counts(chosen.left_out),
                seed=seed,
                panel_calibrated=chosen.panel_calibrated,
                progress=progress,
            )

    results = []
    with fits_on(dask):
        for chosen, own_name, own_unit in zip(sets, names, units, strict=True):
            try:
                results.append(trained(chosen, own_name, own_unit))
            except ModelError as error:
                raise ModelError(f"{chosen.target}: {error}" if len(sets) > 1 else str(error)) from error
    file = results[0].file
    if len(results) > 1:
        wavelengths = sorted({nm for each in results for nm in each.info.wavelengths})
        file = merged([each.file for each in results], wavelengths, len(factor_names))
        ModelFile(file, "The new model")  # runs the self-tests
    write_output(output, file)
    write_output(report, training_report(results, sets, file).encode())
    tell("\n\n".join(map(summary, results)))
    tell(f"Wrote {output} ({len(file) / 1024:.0f} KiB) and {report}.")


def _for_each(targets: list[str], option: str, given: list[str]) -> list[str]:
    if len(given) != len(targets):
        raise UserError(f"--{option} must be given once for each --target, in the same order, or not at all.")
    return given


def _names(targets: list[str], given: list[str] | None) -> list[str]:
    from fielddaemon_models.runtime.names import clashing

    names = list(map(value_name, _for_each(targets, "name", given or targets)))
    if clash := clashing(names):
        raise UserError(f"Two targets would both give pred_{clash}: list each once, with a --name of its own.")
    return names


def _test_method(split: str | None, test: list[Path] | None, holdout: str | None, share: float) -> str:
    if holdout:
        flatters = holdout in ("kennard-stone", "spxy")
        caution = ", which keeps the extreme samples for training and so flatters the model" if flatters else ""
        return f"a share of {share:g} chosen by --holdout {holdout}{caution}"
    if split:
        return f"the rows named by --split {split}"
    return f"the rows of {', '.join(path.name for path in test)}" if test else ""
