"""What a user may write wherever a model is asked for. Nothing here loads onnxruntime."""

from pathlib import Path

STARTER = "starter"
STARTER_FILE = Path(__file__).with_name("starter.onnx")


def is_built_in(written: str) -> bool:
    """Whether it names something of the package's own, and so is not a path."""
    return written.partition(":")[0] == STARTER


def located(written: str | Path) -> tuple[Path, str | None]:
    """The file, and the T of `starter:T` or `FILE.onnx:T`."""
    text = str(written)
    if is_built_in(text):
        return STARTER_FILE, text.partition(":")[2] if ":" in text else None
    stem, found, name = text.partition(".onnx:")
    return (Path(stem + ".onnx"), name) if found and not Path(text).exists() else (Path(text), None)
