"""`predict` and `inspect`: using a model file needs no training library."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file made by `train`.")]


@app.command()
def predict(
    model_path: ModelPath,
    data: Annotated[list[Path], typer.Argument(help="Tables of spectra.")],
    id_column: Annotated[str | None, typer.Option("--id", help="The column of sample IDs.")] = None,
) -> None:
    """Print a value, its 95% interval and any flags for each row, as CSV."""
    from fielddaemon.tables import read_spectra
    from fielddaemon.tables.writing import print_csv
    from fielddaemon_models.runtime import Model

    model = Model.load(model_path)
    table = read_spectra(data, id_column)
    if model.info.factors:
        result = model.predict_factors(
            {
                factor.name: table.text(factor.name) if factor.levels else table.numbers(factor.name).tolist()
                for factor in model.info.factors
            }
        )
    else:
        result = model.predict(table.reflectance, table.wavelengths)
    numbers = (each.tolist() for each in (result.value, result.low, result.high))
    rows = zip(table.ids, *numbers, map(";".join, result.flags), strict=True)
    print_csv([("sample_id", *model.columns, "flags"), *rows])


@app.command()
def inspect(
    model_path: ModelPath,
    as_json: Annotated[bool, typer.Option("--json", help="Everything, as JSON.")] = False,
) -> None:
    """Say what a model predicts, from what, and how well."""
    import json

    from fielddaemon_models.runtime import Model
    from fielddaemon_models.runtime.info import FORMAT_VERSION

    model = Model.load(model_path)
    info = model.info
    if as_json:
        described = info.model_dump(mode="json", exclude={"self_test"})
        print(json.dumps({"format_version": FORMAT_VERSION, "sha256": model.sha256} | described))
        return
    lines = {
        "name": info.name,
        "target": f"{info.target} ({info.unit})" if info.unit else info.target,
        "needs": ", ".join(factor.name for factor in info.factors) or model.range_nm,
        "features": info.features,
        "recipe": f"{info.recipe['name']}: {', '.join(step['method'] for step in info.recipe['step'])}",
        "samples": info.samples,
        "validation": f"{info.validation}, by {info.validation_method}" + ("" if info.has_skill else ": no skill"),
        "test": info.test or "none",
        "sha256": model.sha256,
    }
    for label, value in lines.items():
        print(f"{label:<11}{value}")
