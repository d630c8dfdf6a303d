"""Run independent fits on every core, or on whatever backend joblib has been given."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from fielddaemon_models.selectors import NoBandPassedWarning

# Told how many fits are done, and how many there are.
Progress = Callable[[int, int], None]


def run_all(jobs: Sequence[Callable[[], Any]], slow: bool, progress: Progress | None = None) -> list[Any]:
    """The jobs' results, in order. Slow jobs get processes; quick ones threads, which start sooner."""
    results: dict[int, Any] = {}
    pool = Parallel(n_jobs=-1, prefer="processes" if slow else "threads", return_as="generator_unordered")
    with threadpool_limits(1):
        for number, result in pool(delayed(_run)(number, job) for number, job in enumerate(jobs)):
            results[number] = result
            if progress:
                progress(len(results), len(jobs))
    return [results[number] for number in range(len(jobs))]


def _run(number: int, job: Callable[[], Any]) -> tuple[int, Any]:
    # Every fold would repeat it; the fitted selector remembers it instead.
    warnings.simplefilter("ignore", NoBandPassedWarning)
    # Cores are better spent on fits than within their small products, and results then do not vary with their number.
    with threadpool_limits(1):
        return number, job()
