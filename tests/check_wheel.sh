#!/usr/bin/env bash
# Builds the wheel, installs it in a new environment, and uses it away from the checkout as a user would.
set -euo pipefail
python=$(realpath --no-symlinks "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# `build` makes the wheel from the source archive, so a file missing from either shows here.
"$python" -m build --outdir "$scratch" . >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
cd "$scratch"
wheel=$(echo fielddaemon-*.whl)
"$python" -m venv env

env/bin/pip install --quiet --no-compile "$wheel"
if env/bin/fielddaemon train leaves.csv --target n_pct -o model.onnx 2>refusal.txt; then exit 1; fi
grep --fixed-strings 'pip install ".[train]"' refusal.txt

env/bin/pip install --quiet --no-compile "$wheel[demo]"
env/bin/fielddaemon demo

# The demo does not open the page, whose files must be in the wheel too.
diff <(cd "$OLDPWD/fielddaemon/station/interfaces/web/static" && ls) <(ls env/lib/*/site-packages/fielddaemon/station/interfaces/web/static)
