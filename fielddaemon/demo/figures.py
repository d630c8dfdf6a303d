"""The demo's two tables, from the messages that MQTT delivered."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fielddaemon.station.messages import ModelStatus
from fielddaemon.tables import SpectraTable
from fielddaemon_models.runtime.names import result_columns

Results = dict[str, dict[str, Any]]  # by leaf

# All of the starter's that these leaves have laboratory values for.
TRAITS = {"n_g_m2": "nitrogen by area", "n_pct": "nitrogen by mass", "lma_g_m2": "dry mass", "ewt_g_m2": "water"}


def values(result: dict[str, Any], models: Sequence[ModelStatus]) -> Iterator[str]:
    for model in models:
        value, low, high = map(result.get, columns := result_columns(model.name))
        said = "withheld" if value is None else f"{value:>5.3g} {model.unit:<7} ({low:.3g} to {high:.3g})"
        yield f"{columns[0]:<16}{said}"


def errors(leaves: SpectraTable, before: Results, after: Results, models: Sequence[ModelStatus]) -> Iterator[str]:
    """On the leaves of `after` that have a value both times."""
    units = {model.name: model.unit for model in models}
    yield f"{'':<24}{'error (RMSE)':>18}{'within interval':>20}"
    yield f"{'':<24}{'starter':>9}{'adapted':>9}{'starter':>11}{'adapted':>9}{'leaves':>8}"
    for trait, words in TRAITS.items():
        truth = leaves.numbers(trait)[[leaves.ids.index(leaf) for leaf in after]]
        said = [
            [[each[leaf].get(name) for leaf in after] for name in result_columns(trait)] for each in (before, after)
        ]
        value, low, high = np.array(said, float).swapaxes(0, 1)
        both = np.isfinite(value).all(axis=0)
        rmse = np.sqrt(np.mean((value - truth)[:, both] ** 2, axis=1))
        held = ((low <= truth) & (truth <= high))[:, both].mean(axis=1)
        label = f"{words}, {units[trait]}"
        yield f"{label:<24}{rmse[0]:>#9.3g}{rmse[1]:>#9.3g}{held[0]:>11.0%}{held[1]:>9.0%}{both.sum():>8}"
