"""An existing model beside new reference values: which of a file's values they are for, and what it makes of them."""

from pathlib import Path

from fielddaemon.errors import UserError
from fielddaemon.tables.table import folded
from fielddaemon_models.runtime import Model, Predictions, load_models
from fielddaemon_models.samples import Samples


def model_for_target(written: str | Path, target: str) -> Model:
    """The only value, whatever it is called. Of several, the one that is named like the column, or has it as target."""
    models = load_models(written)
    by_name = [model for model in models if folded(model.info.name) == folded(target)]
    by_target = [model for model in models if folded(model.info.target) == folded(target)]
    for found in (models, by_name, by_target):
        if len(found) == 1:
            return found[0]
    names = ", ".join(model.info.name for model in models)
    raise UserError(f"{written} gives {names}: say which one the column {target} holds, as {written}:NAME.")


def predict_samples(model: Model, samples: Samples) -> Predictions:
    """A factor model's samples must have been read with its factors, in its order."""
    if samples.wavelengths is not None:
        return model.predict(samples.x, samples.wavelengths)
    columns: dict[str, list[float] | list[str]] = {}
    for wanted, read, codes in zip(model.info.factors, samples.factors, samples.x.T.tolist(), strict=True):
        if read.levels and not wanted.levels:
            raise UserError(f"Column {read.name} holds text, and the model needs numbers there: correct it.")
        if read.levels:
            columns[wanted.name] = [read.levels[int(code)] for code in codes]
        else:
            columns[wanted.name] = [f"{code:g}" for code in codes] if wanted.levels else codes
    return model.predict_factors(columns)
