"""The five lines that end a training, after any warning."""

from pathlib import Path

import numpy as np

from fielddaemon_models.training import Training

NO_SKILL = "The model has no skill: it does little or no better than the mean, and its predictions carry no_skill."


def summary(training: Training, model: Path, report: Path) -> str:
    info = training.info
    unit = f" {info.unit}" if info.unit else ""
    inputs = "factors" if info.factors else "bands"
    test = f"; test set of {info.test.samples}: {info.test}" if info.test else ""
    interval = f"The 95% interval is typically ±{np.median(training.half_width):.3g}{unit}."
    return "\n".join(
        [
            *(
                f"No band passed {type(step).__name__}, so it kept its best-ranked one."
                for step in training.predictor.chain.steps_
                if getattr(step, "none_passed_", False)
            ),
            f"{info.target} from {info.samples} samples and {info.features} {inputs}, recipe {info.recipe['name']}.",
            f"By {info.validation_method}: {info.validation}{unit}{test}.",
            f"PLSR on the same folds: {training.baseline}{unit}.",
            interval if info.has_skill else NO_SKILL,
            f"Wrote {model} ({len(training.file) / 1024:.0f} KiB) and {report}.",
        ]
    )
