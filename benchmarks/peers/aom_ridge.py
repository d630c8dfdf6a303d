"""AOM-Ridge from nirs4all: one fit on all rows, and a 5-fold cross-validation."""

import json
import sys
import time

import numpy as np
from n4m.model_selection.aom_calibration import AOMRidgeRegressor
from sklearn.model_selection import KFold

data = np.load("arrays.npz")
x, y = data["x"], data["y"]
started = time.perf_counter()
if sys.argv[1] == "fit":
    model = AOMRidgeRegressor(cv=5).fit(x, y)
    seconds = time.perf_counter() - started
    errors = np.ravel(model.predict(data["x_new"])) - data["y_new"]
else:
    errors = np.concatenate(
        [
            np.ravel(AOMRidgeRegressor(cv=5).fit(x[known], y[known]).predict(x[held])) - y[held]
            for known, held in KFold(5, shuffle=True, random_state=0).split(x)
        ]
    )
    seconds = time.perf_counter() - started
print(json.dumps({"seconds": seconds, "rmse": float(np.sqrt(np.mean(errors**2)))}))
