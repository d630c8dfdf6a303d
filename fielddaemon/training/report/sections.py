"""Parts that several reports share. None needs a training library."""

from collections.abc import Sequence

import numpy as np

from fielddaemon.training.report.chart import Axis, Chart
from fielddaemon.training.report.html import Cell, folded, paragraph, section, shown, table
from fielddaemon.training.samples import TrainingSet
from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.runtime.info import ModelInfo, Scores

SCORE_HEADER = ("Samples", "R²", "r", "RMSE", "MAE", "MAPE, %", "Bias", "RPD")
RANGE_HEADER = ("R², 95% range", "RMSE, 95% range")
_MOST_POINTS = 1500


def score_cells(each: Scores) -> list[Cell]:
    return [each.samples, each.r2, each.r, each.rmse, each.mae, each.mape, each.bias, each.rpd]


def range_cells(each: Scores) -> list[Cell]:
    return [ends and " to ".join(map(shown, ends)) for ends in (each.r2_range, each.rmse_range)]


def quantity(info: ModelInfo) -> str:
    return info.target + (f", {info.unit}" if info.unit else "")


def data_checks(chosen: TrainingSet) -> str:
    """The repeats that were found, and every row that was left out."""
    parts = [paragraph(chosen.repeats)] if chosen.repeats else []
    for each in chosen.left_out:
        parts.append(paragraph(each.notice))
        if len(each.names) > 1:
            parts.append(folded(f"All {len(each.names)} rows", table((), ([name] for name in each.names))))
    return section("Checks of the data", *parts) if parts else ""


def predicted_against_measured(
    label: str, ids: Sequence[str], measured: Floats, predicted: Floats, low: Floats, high: Floats, caption: str
) -> str:
    """`low` and `high` are NaN where there is no interval."""
    chart, drawn = agreement_chart(label, measured, predicted, low, high), thinned(len(ids))
    missed = (measured < low) | (measured > high)
    for rows, style in ((drawn[~missed[drawn]], "sample"), (drawn[missed[drawn]], "suspect")):
        chart.points(measured[rows], predicted[rows], [ids[row] for row in rows], style)
    key = " Orange ones lie outside their 95% interval." if missed.any() else ""
    words = f"{caption}{key} Point at one for its name.{thinning_note(len(ids))}"
    return section("Predicted against measured", str(chart), paragraph(words))


def agreement_chart(
    label: str, measured: Floats, predicted: Floats, low: Floats, high: Floats, others: Sequence[Floats] = ()
) -> Chart:
    """The intervals and the 1:1 line, on axes that span the `others` too. The caller adds the points."""
    span = np.concatenate([measured, predicted, *others])
    chart = Chart(Axis(f"Measured {label}", span), Axis("Predicted", span), 560, 540)
    drawn = thinned(len(measured))
    drawn = drawn[~np.isnan(low[drawn])]
    chart.segments(measured[drawn], low[drawn], measured[drawn], high[drawn], "whisker")
    chart.segments(span.min(), span.min(), span.max(), span.max(), "guide")
    return chart


def thinned(count: int) -> Indices:
    return np.arange(0, count, 1 + (count - 1) // _MOST_POINTS)


def thinning_note(count: int) -> str:
    return f" An even selection of {_MOST_POINTS} or fewer is drawn." if count > _MOST_POINTS else ""
