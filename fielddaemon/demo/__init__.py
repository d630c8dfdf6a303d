"""The demo, and the real leaves that it and the simulator use."""

from pathlib import Path

LEAVES = Path(__file__).with_name("tobacco_leaves.csv.gz")
# The starter has learned from the tobacco, and was built without these.
UNSEEN_LEAVES = Path(__file__).with_name("panama_leaves.csv.gz")
