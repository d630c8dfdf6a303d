"""What a user would otherwise deploy: a pickled scikit-learn and chemotools pipeline. Its argument is the pickle."""

import json
import pickle
import sys
import time
from pathlib import Path

import numpy as np
from chemotools.derivative import SavitzkyGolay
from chemotools.feature_selection import IndexSelector
from chemotools.scatter import StandardNormalVariate
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

given = dict(np.load("arrays.npz"))
pipeline = make_pipeline(
    StandardNormalVariate(),
    SavitzkyGolay(int(given["window"]), 2, 1, mode="interp"),
    IndexSelector(given["columns"]),
    StandardScaler(),
    TransformedTargetRegressor(
        KernelRidge(alpha=1 / float(given["C"]), kernel="rbf", gamma=1 / float(given["S"])),
        transformer=StandardScaler(with_std=False),
    ),
).fit(given["x"], given["y"])
Path(sys.argv[1]).write_bytes(pickle.dumps(pipeline))

times, values = [], []
for spectrum in np.tile(given["x_new"], (5, 1)):
    started = time.perf_counter()
    values.append(pipeline.predict(spectrum[None])[0])
    times.append(time.perf_counter() - started)
print(json.dumps({"seconds": np.median(times), "values": values}))
