"""What a user may write wherever a model is asked for. Nothing here loads onnxruntime."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

STARTER = "starter"
STARTER_FILE = Path(__file__).with_name("starter.onnx")
INDICES = "indices"
INDICES_FILE = Path(__file__).with_name("indices.onnx")


def is_built_in(written: str) -> bool:
    """Whether it names something of the package's own, and so is not a path."""
    return written.partition(":")[0] in (STARTER, INDICES)


def result_columns(name: str) -> tuple[str, ...]:
    return tuple(f"pred_{name}{end}" for end in ("", "_low", "_high"))


def clashing(names: Iterable[str]) -> str | None:
    """The T of a column pred_T that two of these values would share, as `n` and `N` or `n` and `n_low` do."""
    counts = Counter(column.casefold() for name in names for column in result_columns(name))
    return next((column.removeprefix("pred_") for column, count in counts.items() if count > 1), None)


def located(written: str | Path) -> tuple[Path, str | None]:
    """The file, and the T of `starter:T`, `indices:T` or `FILE.onnx:T`."""
    text = str(written)
    if is_built_in(text):
        file, found, name = text.partition(":")
        return STARTER_FILE if file == STARTER else INDICES_FILE, name if found else None
    stem, found, name = text.partition(".onnx:")
    return (Path(stem + ".onnx"), name) if found and not Path(text).exists() else (Path(text), None)
