"""The table and the report of `compare`."""

import numpy as np

from fielddaemon.training.left_out import row_counts
from fielddaemon.training.report.chart import Axis, Chart
from fielddaemon.training.report.html import Cell, page, paragraph, section, shown, table
from fielddaemon.training.report.sections import (
    RANGE_HEADER,
    SCORE_HEADER,
    data_checks,
    range_cells,
    score_cells,
    thinned,
)
from fielddaemon.training.samples import TrainingSet
from fielddaemon.training.summary import left_out_line
from fielddaemon_models.samples import Samples
from fielddaemon_models.training.comparison import SIGNIFICANCE, WITHIN_NOISE, Comparison, Standing

HEADER = ("Rank", "Recipe", "Bands", *SCORE_HEADER[1:], "Against the best", "Against PLSR")
_MOST_CHARTS = 12


def ranking(comparison: Comparison) -> list[list[Cell]]:
    return [
        [rank, each.name, each.features, *score_cells(each.scores)[1:], each.against_best, each.against_baseline]
        for rank, each in enumerate(comparison.standings, 1)
    ]


def aligned_ranking(comparison: Comparison) -> str:
    """For a terminal, with the main columns only."""
    rows = [[shown(cell) for cell in row] for row in (HEADER, *ranking(comparison))]
    columns = [column for column in zip(*rows, strict=True) if column[0] not in ("r", "MAE", "MAPE, %", "Bias")]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def conclusion(comparison: Comparison) -> str:
    best, *others = comparison.standings
    level = [each.name for each in others if each.against_best == WITHIN_NOISE]
    rest = f"these data cannot tell it from {', '.join(level)}" if level else "its lead is more than noise"
    return f"{best.name} has the least error, with {best.scores.with_ranges()}; {rest}."


def comparison_title(target: str) -> str:
    return f"Recipes for {target}"


def comparison_report(comparison: Comparison, chosen: TrainingSet, seed: int) -> str:
    samples = chosen.samples
    failures = table(("Recipe", "Cause"), comparison.failures.items()) if comparison.failures else ""
    return page(
        comparison_title(chosen.target),
        paragraph(conclusion(comparison), "lead"),
        *(paragraph(line, "warning") for line in left_out_line(row_counts(chosen.left_out))),
        section(
            "Ranking",
            table(HEADER, ranking(comparison)),
            paragraph(
                f"All {len(samples.y)} samples, by {comparison.method}, on the same folds. Differences are judged by "
                f"paired t-tests on the squared errors at {SIGNIFICANCE:.0%}, with Holm's correction for their number. "
                "The winner of many was partly lucky: expect a little more error from it on new samples."
            ),
            table(("Recipe", *RANGE_HEADER), ([each.name, *range_cells(each.scores)] for each in comparison.standings)),
        ),
        data_checks(chosen),
        failures and section("Could not be fitted", failures),
        section("Predicted against measured", *(_chart(each, samples) for each in comparison.standings[:_MOST_CHARTS])),
        section(
            "To repeat this", table((), [("Seed", str(seed)), ("SHA-256 of the training numbers", samples.sha256())])
        ),
    )


def _chart(standing: Standing, samples: Samples) -> str:
    span, rows = np.r_[samples.y, standing.predicted], thinned(len(samples.y))
    chart = Chart(Axis("Measured", span), Axis(standing.name, span), 305, 290)
    chart.segments(span.min(), span.min(), span.max(), span.max(), "guide")
    chart.points(samples.y[rows], standing.predicted[rows], [samples.ids[row] for row in rows], "sample")
    return str(chart)
