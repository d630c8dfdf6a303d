"""Settings that make each selector's search short, by recipe name."""

QUICK = {
    "mccv": {"resamples": 40},
    "uve": {"resamples": 30},
    "cars": {"runs": 10},
    "random-frog": {"steps": 40},
    "iriv": {"rows": 6, "rounds": 3, "components": 4},
    "ga": {"population": 10, "generations": 4, "repeats": 2},
    "bipls": {"intervals": 5},
}
