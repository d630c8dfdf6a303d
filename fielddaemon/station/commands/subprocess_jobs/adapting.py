"""The station's use of the code behind `fielddaemon adapt`."""

from pathlib import Path
from typing import Any

import numpy as np

from fielddaemon.errors import UserError
from fielddaemon_models.adapting.adapt import adapt
from fielddaemon_models.runtime import ModelFile
from fielddaemon_models.samples import Samples


def adapt_in(folder: Path, name: str) -> dict[str, Any]:
    """From the folder's old.onnx and leaves.npz to its new.onnx."""
    model = ModelFile((folder / "old.onnx").read_bytes()).named(name)
    with np.load(folder / "leaves.npz") as leaves:
        samples = Samples(leaves["spectra"], leaves["readings"], leaves["ids"].tolist(), leaves["wavelengths"])
    if not np.ptp(samples.y):
        raise UserError(f"Every reading is {samples.y[0]:g}, so there is nothing to learn: add pale and dark leaves.")
    result = adapt(model, samples, target=model.info.target, panel_calibrated=model.info.panel_calibrated)
    (folder / "new.onnx").write_bytes(result.file)
    figures = {"samples": result.samples.distinct, "rmse_before": result.before.rmse, "rmse_after": result.after.rmse}
    return {"figures": figures, "has_gained": result.has_gained, "slips": result.slips}
