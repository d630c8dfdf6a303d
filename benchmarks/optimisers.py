"""Every optimiser on the MHISSA paper's two test functions, plain and shifted: `python -m benchmarks.optimisers`.

Prints a Markdown table of the median and the worst of 20 runs. A star marks results that differ from MHISSA's by the
Wilcoxon rank-sum test at 0.05.
"""

import numpy as np
from scipy.stats import ranksums

from fielddaemon_models.arrays import Floats
from fielddaemon_models.optimisers import OPTIMISERS
from fielddaemon_models.optimisers.optimiser import Objective

DIMENSIONS, POPULATION, ITERATIONS, RUNS = 30, 30, 500, 20


def schwefel(x: Floats) -> Floats:
    return np.sum(np.cumsum(x, axis=1) ** 2, axis=1)


def ackley(x: Floats) -> Floats:
    bowl = np.exp(-0.2 * np.sqrt(np.mean(x * x, axis=1)))
    return 20 - 20 * bowl + np.e - np.exp(np.mean(np.cos(2 * np.pi * x), axis=1))


FUNCTIONS = {"Schwefel 1.2": (schwefel, 100), "Ackley": (ackley, 32)}


def results(optimiser: str, function: Objective, bound: float, shifted: bool, runs: int = RUNS) -> Floats:
    """The least value found in each run. A shifted optimum lies at random within the middle half of the bounds."""
    shift = shifted * np.random.default_rng(2024).uniform(-bound / 2, bound / 2, DIMENSIONS)
    search = OPTIMISERS[optimiser](population=POPULATION, iterations=ITERATIONS)
    upper = np.full(DIMENSIONS, bound)
    return np.array([search.minimise(lambda x: function(x - shift), -upper, upper, seed).value for seed in range(runs)])


def main() -> None:
    columns = {
        name + ", shifted" * shifted: {optimiser: results(optimiser, *problem, shifted) for optimiser in OPTIMISERS}
        for shifted in (False, True)
        for name, problem in FUNCTIONS.items()
    }
    print("| Optimiser |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for optimiser in OPTIMISERS:
        cells = []
        for column in columns.values():
            values = column[optimiser]
            star = "\\*" * int(ranksums(values, column["mhissa"]).pvalue < 0.05)
            cells.append(f"{np.median(values):.2g} ({values.max():.2g}){star}")
        print(f"| `{optimiser}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
