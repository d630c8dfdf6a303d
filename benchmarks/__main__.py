"""Run the benchmarks: `make bench`, or `make bench ARGS="--json MODULE..."`."""

import argparse
import dataclasses
import importlib
import json
import pkgutil
import statistics

from benchmarks import groups
from benchmarks.harness import Row


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules(groups.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", metavar="MODULE", help=f"any of {', '.join(known)}; by default all")
    parser.add_argument("--json", action="store_true", help="end with one line that lists the rows as JSON")
    options = parser.parse_args()
    if unknown := set(options.modules) - set(known):
        parser.error(f"there is no module {unknown.pop()}")

    rows: list[Row] = []
    print(f"{'group':<9}{'row':<46}{'ours, s':>10}{'peer, s':>10}{'ratio':>8}  peer")
    for module in options.modules or known:
        for row in importlib.import_module(f"{groups.__name__}.{module}").rows():
            rows.append(row)
            times = f"{row.ours_s:>10.3g}{row.peer_s:>10.3g}{row.peer_s / row.ours_s:>7.1f}×"
            print(f"{row.group:<9}{row.name:<46}{times}  {row.peer}{'; ' if row.note else ''}{row.note}", flush=True)
    for group in dict.fromkeys(row.group for row in rows):
        ratios = [row.peer_s / row.ours_s for row in rows if row.group == group]
        print(f"{group}: geometric mean {statistics.geometric_mean(ratios):.1f}×, least {min(ratios):.1f}×")
    if options.json:
        print(json.dumps([dataclasses.asdict(row) for row in rows]))


main()
