"""The band selectors and MCCV beside their fastest peers: one thread, 10 components and 5 folds on both sides.

Quality is the error of scikit-learn's PLS on spectra that neither side saw, given each side's bands or samples.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold
from threadpoolctl import threadpool_limits

from benchmarks.harness import SHARED, Row, best_time, peer_python, run_peer
from fielddaemon_models.sampling import MCCV
from fielddaemon_models.selectors import CARS, GA, IRIV, SPA, UVE, BiPLS, RandomFrog

REQUIREMENTS = ["pls4all==1.3.8", "ikpls==6.1.2", "scikit-learn"]
# The data set, its target, and the samples and bands to select from. The other samples judge the result.
SIZES = [("soil_nitrogen", "n_g_kg", 420, 600), ("cassava_root_carotenoids", "carotenoids_ug_g", 130, 2151)]
# Each row's name, our step, the peer and its function. The peer's script holds the same counts.
METHODS = [
    ("SPA, every start", SPA(max_bands=10), "numpy and BLAS", "spa"),
    ("CARS, 50 runs", CARS(runs=50), "pls4all", "cars"),
    ("UVE, 500 resamples", UVE(resamples=500), "ikpls", "uve"),
    ("random frog, 10,000 steps", RandomFrog(steps=10_000, start_bands=10), "pls4all", "random_frog"),
    ("GA, 50 × 100 generations", GA(population=50, generations=100, repeats=1), "pls4all", "ga"),
    ("BiPLS, 24 intervals", BiPLS(intervals=24), "pls4all", "bipls"),
    ("IRIV, a round on 100 bands", IRIV(rows=200, rounds=1, backward=False), "pls4all", "iriv"),
    ("MCCV, 1,000 resamples", MCCV(resamples=1000), "ikpls", "mccv"),
]


def rows() -> Iterator[Row]:
    for name, target, samples, bands in SIZES:
        table = pd.read_csv(SHARED / "datasets" / f"{name}.csv.gz").dropna(subset=[target])
        table = table.sample(frac=1, random_state=0)
        x, y = table.filter(regex=r"^\d").to_numpy()[:, :bands], table[target].to_numpy()
        for method in METHODS:
            yield _row(*method, x, y, samples)


def _row(name, step, peer, function, x, y, samples) -> Row:
    name = f"{name}, {samples} × {x.shape[1]}"
    if isinstance(step, IRIV):
        x = x[:, np.linspace(0, x.shape[1] - 1, 100).astype(int)]
    known = {"x": np.ascontiguousarray(x[:samples]), "y": y[:samples]}
    with threadpool_limits(1):
        ours_s, _ = best_time(lambda: step.fit(*known.values()))
    # These peers have no rule for a number that ours finds, so they are told it.
    told = [step.components_] if function == "uve" else [len(step.bands_)] if function == "random_frog" else []
    theirs = run_peer(peer_python("pls", REQUIREMENTS), "band_selectors", function, *told, arrays=known)
    every = np.arange(samples)
    if isinstance(step, MCCV):
        results, unit = (step.removed_, theirs["result"]), "removed"
        errors = [_test_error(x, y, np.setdiff1d(every, removed), samples) for removed in results]
    else:
        results, unit = (step.bands_, theirs["result"]), "bands"
        errors = [_test_error(x[:, bands], y, every, samples) for bands in results]
    (ours, peers), noise = np.sqrt(np.mean(errors, axis=1)), _noise(*errors)
    note = (
        f"RMSEP {ours:.3f} against {peers:.3f} (noise ±{noise:.3f}), {len(results[0])} {unit} against {len(results[1])}"
    )
    return Row("methods", name, ours_s, peer, theirs["seconds"], note)


def _test_error(x, y, fitted, first_unseen):
    """Each unseen sample's squared error."""
    counts = {"n_components": range(1, min(10, x.shape[1]) + 1)}
    search = GridSearchCV(PLSRegression(scale=False), counts, cv=KFold(5), scoring="neg_mean_squared_error")
    with threadpool_limits(1):
        return np.square(search.fit(x[fitted], y[fitted]).predict(x[first_unseen:]) - y[first_unseen:])


def _noise(ours, theirs):
    """Two standard errors of the difference in RMSEP, by resampling the unseen samples."""
    drawn = np.random.default_rng(0).integers(len(ours), size=(1000, len(ours)))
    return 2 * np.std(np.sqrt(ours[drawn].mean(axis=1)) - np.sqrt(theirs[drawn].mean(axis=1)))
