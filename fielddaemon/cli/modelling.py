"""What the commands that make and judge models share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from fielddaemon.errors import UserError
from fielddaemon.notices import tell

if TYPE_CHECKING:
    from fielddaemon.api.models import NewModel

Target = Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")]
Group = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Tune and validate the model on whole groups, such as plots.")
]
Split = Annotated[str | None, typer.Option(help="COLUMN or COLUMN=VALUE: rows to keep as a final test.")]
TestData = Annotated[list[Path] | None, typer.Option(metavar="DATA", help="Other data to use as a final test.")]
Holdout = Annotated[
    Literal["random", "group", "kennard-stone", "spxy", "equal-interval"] | None,
    typer.Option(help="Choose a final test set in this way."),
]
HoldoutShare = Annotated[
    float | None, typer.Option(help="The share of the samples that --holdout takes: 0.25 by default.")
]
Factors = Annotated[str, typer.Option(metavar="A,B,C", help="Predict from these columns instead of spectra.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, metavar="N", help="The same seed gives the same result.")]
FindRepeats = Annotated[bool, typer.Option(help="Keep repeat scans together, even if their IDs differ.")]
KeepDoubted = Annotated[bool, typer.Option("--keep-doubted", help="Use rows whose spectra the station doubted.")]
KeepSuspectValues = Annotated[
    bool, typer.Option("--keep-suspect-values", help="Use reference values that look like slips or other units.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files that are not this target's own.")]

# Options that a user may expect to add up, and what to do instead.
_GIVEN_ONCE = {
    "target": "run the command once for each target",
    "group": "name one column",
    "factors": "list them as --factors A,B",
    "recipe": "name one, or rank several with `compare`",
    "reference": "put the values in one table",
    "range": "give one range",
    "split": "name one test set",
    "holdout": "name one method",
    "selectors": "list them as --selectors A,B",
    "regressors": "list them as --regressors A,B",
}


class ModellingCommand(TyperCommand):
    """Refuses a second --target and its like, which would silently replace the first."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = [each.name for each in self.make_parser(ctx).parse_args(list(args))[2] if not each.multiple]
        for name, remedy in _GIVEN_ONCE.items():
            if given.count(name) > 1:
                raise UserError(f"--{name} is given more than once, and only one can be used: {remedy}.")
        return super().parse_args(ctx, args)


def listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def tell_about(model: "NewModel", output: Path) -> None:
    tell(str(model))
    tell(f"Wrote {output} ({output.stat().st_size / 1024:.0f} KiB) and {output.with_suffix('.html')}.")
