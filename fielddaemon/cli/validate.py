"""`validate`, which needs no training library."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fielddaemon.cli.modelling import FindRepeats, KeepDoubted, KeepSuspectValues, ModellingCommand, Overwrite
from fielddaemon.cli.predict import ModelName
from fielddaemon.cli.reading import Data, reads_data
from fielddaemon.notices import tell

if TYPE_CHECKING:
    from fielddaemon.tables import ReadingOptions

app = typer.Typer()


@app.command(cls=ModellingCommand)
@reads_data(joins=True)
def validate(
    model: ModelName,
    data: Data,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column of reference values.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The report: validation-T.html.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, and write a report only with -o.")] = False,
    find_repeats: FindRepeats = True,
    keep_doubted: KeepDoubted = False,
    keep_suspect_values: KeepSuspectValues = False,
    overwrite: Overwrite = False,
    *,
    reading: "ReadingOptions",
) -> None:
    """Check a model against new reference values, and say whether to adapt it."""
    from fielddaemon.training.matching import model_among, predict_samples
    from fielddaemon.training.outputs import check_output, write_output
    from fielddaemon.training.report.validation import ValidationReport, validation_title
    from fielddaemon.training.samples import Checks, read_training_set
    from fielddaemon_models.runtime import load_models
    from fielddaemon_models.samples import verdict

    judged = model_among(load_models(model), target)
    info = judged.info
    if not (output or as_json):
        output = Path("validation-" + re.sub(r"\W", "_", info.name) + ".html")
    if output:
        check_output(output, ".html", validation_title(info.name), overwrite)
    checks = Checks(find_repeats, keep_doubted, keep_suspect_values)
    chosen = read_training_set(data, reading, target, factors=[factor.name for factor in info.factors], checks=checks)
    predicted = predict_samples(judged, chosen.samples)
    report = ValidationReport(judged, chosen, predicted, verdict.validate(info, chosen.samples, predicted))
    print(json.dumps(report.fields()) if as_json else "\n".join(report.lines()))
    if output:
        write_output(output, report.html().encode())
        tell(f"Wrote {output}.")
