"""What `train` and `compare` share."""

from pathlib import Path
from typing import Annotated

import typer

from fielddaemon.errors import UserError

Target = Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")]
Group = Annotated[str | None, typer.Option(metavar="COLUMN", help="Validate on whole groups, such as plots.")]
Factors = Annotated[str, typer.Option(metavar="A,B,C", help="Predict from these columns instead of spectra.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="The same seed gives the same result.")]


def listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def check_output(path: Path, suffix: str) -> None:
    """Before the work starts. The suffix also keeps a slip from overwriting the user's data."""
    if path.suffix.lower() != suffix or not path.parent.is_dir() or path.is_dir():
        raise UserError(f"Cannot write to {path}: give a name ending in {suffix}, in a folder that exists.")
