"""`predict` and `inspect`: using a model file needs no training library."""

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from fielddaemon.cli.reading import Data, reads_data

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions

app = typer.Typer()

ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model file, `starter` or `indices`. Add :T for one of its values.")
]


@app.command()
@reads_data(joins=False)
def predict(model: ModelName, data: Data, *, reading: "ReadingOptions") -> None:
    """Print a value, its 95% interval and any flags for each row, as CSV."""
    from fielddaemon.tables.predicting import checked_against, predicted_rows, prediction_header
    from fielddaemon.tables.reading import raise_faults
    from fielddaemon.tables.sources import read_parts
    from fielddaemon.tables.stacking import different_grids
    from fielddaemon.tables.writing import print_csv
    from fielddaemon_models.runtime import load_models

    models = load_models(model)
    parts = checked_against(models, read_parts(data, replace(reading, spectra=not models[0].info.factors)))
    # Not to their common range: one short spectrum would then take away every other's value.
    if grids := different_grids(parts):
        reading.tell(f"The spectra are on different grids ({grids}): each is brought to the model's range.")
    rows = [predicted_rows(models, part, reading.tell) for part in parts]
    print_csv(chain([prediction_header(models)], *rows))
    raise_faults(parts)


@app.command()
def inspect(
    model: ModelName,
    as_json: Annotated[bool, typer.Option("--json", help="Everything, as JSON.")] = False,
) -> None:
    """Say what a model predicts, from what, and how well."""
    import json

    from fielddaemon.describing import as_fields, in_lines
    from fielddaemon_models.runtime import load_models

    models = load_models(model)
    if as_json:
        print(json.dumps(as_fields(models[0]) if len(models) == 1 else {"models": list(map(as_fields, models))}))
    else:
        print("\n\n".join(map(in_lines, models)))
