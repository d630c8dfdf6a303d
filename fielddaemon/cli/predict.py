"""`predict` and `inspect`: using a model file needs no training library."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fielddaemon.cli.reading import Data, reads_data

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions

app = typer.Typer()

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file made by `train`.")]


@app.command()
@reads_data(joins=False)
def predict(model_path: ModelPath, data: Data, *, reading: "ReadingOptions") -> None:
    """Print a value, its 95% interval and any flags for each row, as CSV."""
    from fielddaemon.tables.predicting import checked_against, predicted_rows
    from fielddaemon.tables.reading import raise_faults
    from fielddaemon.tables.sources import read_parts
    from fielddaemon.tables.stacking import different_grids
    from fielddaemon.tables.writing import print_csv
    from fielddaemon_models.runtime import Model

    model = Model.load(model_path)
    parts = checked_against(model, read_parts(data, replace(reading, spectra=not model.info.factors)))
    # Not to their common range: one short spectrum would then take away every other's value.
    if grids := different_grids(parts):
        reading.tell(f"The spectra are on different grids ({grids}): each is brought to the model's range.")
    rows = [predicted_rows(model, part, reading.tell) for part in parts]
    print_csv(chain([("sample_id", *model.columns, "flags")], *rows))
    raise_faults(parts)


@app.command()
def inspect(
    model_path: ModelPath,
    as_json: Annotated[bool, typer.Option("--json", help="Everything, as JSON.")] = False,
) -> None:
    """Say what a model predicts, from what, and how well."""
    import json

    from fielddaemon_models.runtime import Model
    from fielddaemon_models.runtime.info import FORMAT_VERSION, left_out_in_words

    model = Model.load(model_path)
    info = model.info
    if as_json:
        described = info.model_dump(mode="json", exclude={"self_test"})
        print(json.dumps({"format_version": FORMAT_VERSION, "sha256": model.sha256} | described))
        return
    validation = f"{info.validation.with_ranges()}, by {info.validation_method}"
    test = info.test.with_ranges() if info.test else "none"
    lines = {
        "name": info.name,
        "target": f"{info.target} ({info.unit})" if info.unit else info.target,
        "needs": ", ".join(factor.name for factor in info.factors) or model.range_nm,
        "features": info.features,
        "recipe": f"{info.recipe['name']}: {', '.join(step['method'] for step in info.recipe['step'])}",
        "samples": info.samples if info.distinct_samples in (None, info.samples) else info.samples_in_words,
        "left out": left_out_in_words(info.left_out) or None,
        "validation": validation if info.has_skill else f"{validation}: no skill",
        "test": f"{test}, on {info.test_method}" if info.test_method else test,
        "sha256": model.sha256,
    }
    for label, value in lines.items():
        if value is not None:
            print(f"{label:<11}{value}")
