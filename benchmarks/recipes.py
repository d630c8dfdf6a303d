"""Every shipped recipe's cross-validated R² on the real data, as Markdown: `python -m benchmarks.recipes`."""

import io
import subprocess
import tempfile

import pandas as pd

from benchmarks.harness import COMMAND, SHARED

WEATHER = "soil_moisture_pct,soil_temp_c,air_temp_c,solar_w_m2,vpd_kpa,wind_m_s"
CASES = [
    ("six_species_spad_chlorophyll", "spad"),
    ("rice_spad_pigments", "spad"),
    ("tobacco_leaf_nitrogen", "n_pct"),
    ("eight_crops_leaf_nitrogen", "n_g_m2"),
    ("cassava_root_carotenoids", "carotenoids_ug_g"),
    ("soil_nitrogen", "n_g_kg"),
    ("switchgrass_evapotranspiration", "et_mm", "--factors", WEATHER, "--group", "year"),
]


def r2_by_recipe(name: str, target: str, *options: str) -> pd.Series:
    command = [*COMMAND, "compare", SHARED / "datasets" / f"{name}.csv.gz", "--target", target, "--csv", *options]
    with tempfile.TemporaryDirectory() as scratch:
        printed = subprocess.run(command, cwd=scratch, stdout=subprocess.PIPE, check=True).stdout
    return pd.read_csv(io.BytesIO(printed), index_col="Recipe")["R²"]


if __name__ == "__main__":
    table = pd.DataFrame({case[0].split("_")[0]: r2_by_recipe(*case) for case in CASES})
    print(f"| Recipe | {' | '.join(table)} |\n|{'---|' * (len(CASES) + 1)}")
    for recipe, row in table.iterrows():
        print(f"| `{recipe}` | {' | '.join('' if pd.isna(r2) else f'{r2:.2f}' for r2 in row)} |")
