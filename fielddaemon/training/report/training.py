"""The report that `train` writes beside a model."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from fielddaemon.training.report.chart import Axis, Chart
from fielddaemon.training.report.html import chapter, folded, model_title, page, paragraph, section, table
from fielddaemon.training.report.sections import (
    RANGE_HEADER,
    SCORE_HEADER,
    agreement_chart,
    data_checks,
    quantity,
    range_cells,
    score_cells,
    thinned,
    thinning_note,
)
from fielddaemon.training.samples import TrainingSet
from fielddaemon.training.summary import NO_SKILL, left_out_line
from fielddaemon_models.arrays import Floats, Indices
from fielddaemon_models.grid import runs
from fielddaemon_models.samples.scores import scores
from fielddaemon_models.training import Training

_MOST_GROUPS = 40
_MOST_ROWS = 15
# An error this many times the interval's half-width is about three standard deviations.
_SUSPECT = 1.5


def training_report(trainings: Sequence[Training], sets: Sequence[TrainingSet], file: bytes) -> str:
    """With several targets, an overview and then a chapter for each."""
    infos = [training.info for training in trainings]
    parts = [_about_one_target(training, chosen, file) for training, chosen in zip(trainings, sets, strict=True)]
    if len(infos) > 1:
        rows = ([quantity(info), *score_cells(info.validation)] for info in infos)
        overview = section("Cross-validated accuracy", table(("", *SCORE_HEADER), rows))
        parts = [overview, *(chapter(info.target, part) for info, part in zip(infos, parts, strict=True))]
    return page(model_title(*(info.target for info in infos)), *parts)


def _about_one_target(training: Training, chosen: TrainingSet, file: bytes) -> str:
    parts = (
        _verdict(training),
        *(paragraph(line, "warning") for line in left_out_line(training.info.left_out)),
        _accuracy(training),
        data_checks(chosen),
        _agreement(training),
        _residuals(training),
        _inputs(training),
        _trials(training),
        _mislabelled(training),
        _provenance(training, file),
    )
    return "".join(parts)


def _verdict(training: Training) -> str:
    info = training.info
    if not info.has_skill:
        return paragraph(NO_SKILL, "warning")
    unit = f"\N{NO-BREAK SPACE}{info.unit}" if info.unit else ""
    return paragraph(
        f"On {'groups' if training.samples.groups else 'samples'} that it had not seen, the model explains "
        f"{info.validation.r2:.0%} of the variance in {info.target}, with an RMSE of {info.validation.rmse:.3g}{unit} "
        f"(PLSR: {training.baseline.rmse:.3g}). Its 95% interval is typically ±{np.median(training.half_width):.3g}"
        f"{unit}. These figures hold for material and instruments like those that it was trained on.",
        "lead",
    )


def _accuracy(training: Training) -> str:
    info, samples = training.info, training.samples
    drawn = thinned(len(samples.y))
    rows = {"This model, cross-validated": info.validation, "PLSR, same folds": training.baseline}
    if info.test:
        rows["This model, test set"] = info.test
    ranges = table(("", *RANGE_HEADER), ([label, *range_cells(each)] for label, each in rows.items()))
    rows["This model, on its own training rows"] = scores(
        samples.y[drawn], training.predictor.assess(samples.x[drawn])[0][:, 0]
    )
    return section(
        "Accuracy",
        table(("", *SCORE_HEADER), ([label, *score_cells(each)] for label, each in rows.items())),
        paragraph(
            f"The method is {info.validation_method}: every choice that the recipe makes was made again without each "
            "fold. Repeats of a sample stayed together. The last row flatters the model; do not quote it."
            + (f" The test set is {info.test_method}." if info.test else "")
        ),
        ranges,
        paragraph(f"The ranges show how far the figures may be off, resting as they do on {info.samples_in_words}."),
    )


def _agreement(training: Training) -> str:
    y, predicted, half = training.samples.y, training.predicted, training.half_width
    test, test_predicted = training.test_samples, training.test_predicted
    others = [test.y, test_predicted] if test and test_predicted is not None else []
    chart = agreement_chart(quantity(training.info), y, predicted, predicted - half, predicted + half, others)
    _samples(chart, training, y, predicted)
    if test and test_predicted is not None:
        drawn = thinned(len(test.y))
        chart.points(test.y[drawn], test_predicted[drawn], [test.ids[row] for row in drawn], "test")
    return section(
        "Predicted against measured",
        str(chart),
        paragraph(
            "Each sample as predicted by a model that had not seen it, with its 95% interval. Orange ones look "
            f"mislabelled{'; green ones are the test set' if test else ''}. Point at one for its name."
            + thinning_note(len(y))
        ),
    )


def _residuals(training: Training) -> str:
    errors = training.predicted - training.samples.y
    axis = Axis(f"Predicted minus measured {quantity(training.info)}", np.r_[errors, -errors])
    if not training.samples.groups:
        along = Axis("Predicted", training.predicted)
        chart = Chart(along, Axis("Predicted minus measured", np.r_[errors, -errors]), 860, 300)
        chart.segments(along.low, 0, along.high, 0, "guide")
        _samples(chart, training, training.predicted, errors)
        advice = "To see them by plot, species or season, and to tune and validate on whole groups, train with --group."
        return section("Residuals", str(chart), paragraph(advice))
    names, codes, counts = np.unique(training.samples.groups, return_inverse=True, return_counts=True)
    bias, rmse = np.bincount(codes, errors) / counts, np.sqrt(np.bincount(codes, errors**2) / counts)
    worst = np.argsort(-rmse)[:_MOST_GROUPS][::-1]
    places = np.full(len(names), np.nan)
    places[worst] = np.arange(len(worst))
    groups = Axis("", [0, len(worst) - 1], names[worst].tolist())
    chart = Chart(axis, groups, 860, 70 + 20 * len(worst), left=160)
    chart.segments(0, groups.low, 0, groups.high, "guide")
    _samples(chart, training, errors, places[codes])
    rows = ((str(names[each]), int(counts[each]), bias[each], rmse[each]) for each in np.argsort(-rmse))
    return section(
        "Residuals by group",
        str(chart),
        paragraph(f"Each group was held out as a whole. Up to {_MOST_GROUPS} are drawn, largest errors first."),
        folded("Every group's figures", table(("Group", "Samples", "Bias", "RMSE"), rows)),
    )


def _inputs(training: Training) -> str:
    info, samples = training.info, training.samples
    if samples.wavelengths is None:
        rows = (
            (factor.name, ", ".join(factor.levels) or f"{column.min():.4g} to {column.max():.4g}")
            for factor, column in zip(info.factors, samples.x.T, strict=True)
        )
        return section("Factors", table(("Factor", "Values in training"), rows))
    # Sunlit spectra run wild in the water bands, and would flatten the rest.
    nm, mean = samples.wavelengths, samples.x.mean(axis=0).clip(-0.05, 1.05)
    height = Axis("Mean reflectance", np.r_[0, mean])
    chart = Chart(Axis("Wavelength, nm", nm), height, 860, 300)
    few = len(info.bands) <= 60
    chart.segments(info.bands, height.low, info.bands, height.high if few else 0.08 * height.high, "band")
    for run in runs(nm):
        chart.curve(nm[run], mean[run])
    listed = f": {', '.join(f'{band:g}' for band in info.bands)} nm." if few else "."
    return section("Bands", str(chart), paragraph(f"Green marks the {info.features} bands that are used{listed}"))


def _trials(training: Training) -> str:
    steps = training.info.recipe["step"]
    recipe = table(
        ("Step", "Settings"),
        (
            (step["method"], ", ".join(f"{key} = {json.dumps(step[key])}" for key in step if key != "method"))
            for step in steps
        ),
    )
    trials = sorted(training.predictor.chain.trials_, key=lambda each: (-float(each.share), each.rmse))
    if not trials:
        return section("The recipe", recipe)
    header = ("Candidate", "Inner RMSE", "Weight, %")
    rows = [(each.label, float(each.rmse), 100.0 * each.share or None) for each in trials]
    rest = rows[_MOST_ROWS:]
    return section(
        "What was tried",
        recipe,
        table(header, rows[:_MOST_ROWS]),
        folded(f"{len(rest)} more", table(header, rest)) if rest else "",
        paragraph("The inner error guided the choice, so it is optimistic. Quote the accuracy above instead."),
    )


def _mislabelled(training: Training) -> str:
    samples, suspects = training.samples, _suspects(training)
    rows = [
        (samples.ids[row], samples.y[row], training.predicted[row], training.half_width[row])
        for row in suspects[: 4 * _MOST_ROWS]
    ]
    advice = "Check their reference values and IDs against your notes. They count in every figure here."
    removed = [samples.ids[row] for row in training.predictor.chain.removed_rows_]
    return section(
        "Samples that look mislabelled",
        paragraph(f"{len(suspects) or 'No'} samples are off by more than {_SUSPECT} times their interval."),
        table(("Sample", "Measured", "Predicted", "Interval, ±"), rows) + paragraph(advice) if rows else "",
        paragraph(f"The recipe left these out of the final fit, as outliers: {', '.join(removed)}.") if removed else "",
    )


def _provenance(training: Training, file: bytes) -> str:
    info = training.info
    facts = {
        "Recipe": info.recipe["name"],
        "Seed": str(info.seed),
        "SHA-256 of the training numbers": info.data_sha256,
        "SHA-256 of the model file": hashlib.sha256(file).hexdigest(),
        "Versions": ", ".join(f"{name} {version}" for name, version in info.versions.items()),
    }
    return section("To repeat this", table((), facts.items()))


def _suspects(training: Training) -> Indices:
    """Worst first."""
    excess = np.abs(training.predicted - training.samples.y) / (training.half_width + 1e-300)
    return np.argsort(-excess)[: np.count_nonzero(excess > _SUSPECT)]


def _samples(chart: Chart, training: Training, x: Floats, y: Floats) -> None:
    suspects = _suspects(training)
    for rows, style in ((np.setdiff1d(thinned(len(x)), suspects), "sample"), (suspects, "suspect")):
        rows = rows[~np.isnan(y[rows])]
        chart.points(x[rows], y[rows], [training.samples.ids[row] for row in rows], style)
