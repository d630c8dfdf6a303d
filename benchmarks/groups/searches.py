"""HHO-KELM and the 72-combination search beside their peers: one thread, and the same 5 folds and ranges on both sides.

Quality is the cross-validated error that each side reaches, and its error on spectra that neither saw. The peer
refits for every hawk; we interpolate the same error between exact values (see `numerics.kernels`).
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.groups.selectors import SIZES
from benchmarks.harness import SHARED, Row, best_time, peer_python, run_peer
from fielddaemon_models.numerics.folds import fold_numbers
from fielddaemon_models.optimisers import HHO
from fielddaemon_models.regressors import KELM, PreprocessingSearch
from fielddaemon_models.selectors import SPA

REQUIREMENTS = ["mealpy==3.0.3", "scikit-learn", "PyWavelets"]
# The peer's script holds the same settings.
TUNED = KELM(optimiser=HHO(population=70, iterations=30), C_range=(0.1, 25), S_range=(0.1, 50))
SEARCH = PreprocessingSearch(wavelets=("db4",), scales=(4,), windows=(11,), max_bands=10)


def rows() -> Iterator[Row]:
    for name, target, samples, bands in SIZES:
        table = pd.read_csv(SHARED / "datasets" / f"{name}.csv.gz").dropna(subset=[target])
        table = table.sample(frac=1, random_state=0)
        x, y = np.ascontiguousarray(table.filter(regex=r"^\d").to_numpy()[:, :bands]), table[target].to_numpy()
        # As in the paper, the hawks tune a KELM on ten bands from SPA.
        chosen = SPA(min_bands=10, max_bands=10).fit(x[:samples], y[:samples]).transform(x)
        size = f"{samples} × {bands}"
        yield _row(f"HHO-KELM, 70 × 30, {size}", TUNED, "mealpy and scikit-learn", "hho_kelm", chosen, y, samples)
        yield _row(f"72-combination search, {size}", SEARCH, "scipy and scikit-learn", "search", x, y, samples)


def _row(name, model, peer, function, x, y, samples) -> Row:
    # Given as groups, the folds are what both of our estimators hold out.
    folds = fold_numbers(np.arange(samples), 5, 0)
    with threadpool_limits(1):
        ours_s, predicted = best_time(lambda: model.fit(x[:samples], y[:samples], folds).predict(x[samples:]))
    arrays = {"x": x[:samples], "y": y[:samples], "folds": folds, "unseen": x[samples:]}
    theirs = run_peer(peer_python("searches", REQUIREMENTS), "searches", function, arrays=arrays)
    ours, peers = np.sqrt(np.mean(np.square([predicted, theirs["predicted"]] - y[samples:]), axis=1))
    note = f"RMSECV {model.trials_[0].rmse:.3f} against {theirs['rmsecv']:.3f}, RMSEP {ours:.3f} against {peers:.3f}"
    return Row("methods", name, ours_s, peer, theirs["seconds"], note)
