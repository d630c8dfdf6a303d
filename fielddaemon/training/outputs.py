"""Where a command may write a model or a report: over its own earlier work, and over nothing else."""

from pathlib import Path

from fielddaemon.errors import UserError
from fielddaemon.tables.table import folded
from fielddaemon.training.report.html import model_title, title_of
from fielddaemon_models.errors import ModelError
from fielddaemon_models.runtime import load_models


def check_output(path: Path, suffix: str, subject: str, overwrite: bool) -> None:
    """Call before the work starts. The `subject` of a model is its target, and that of a report is its title.

    The suffix keeps a slip from overwriting the user's data, even with --overwrite.
    """
    if path.suffix.lower() != suffix or not path.parent.is_dir() or path.is_dir():
        raise UserError(f"Cannot write to {path}: give a name ending in {suffix}, in a folder that exists.")
    if overwrite or not path.exists() or not path.stat().st_size:
        return
    kind, found = ("model", _target_of(path)) if suffix == ".onnx" else ("report", title_of(path))
    if found is None:
        what = f"is not a {kind} that fielddaemon can read" if kind == "model" else "is not a fielddaemon report"
    elif folded(found) != folded(subject):
        what = f"is a model of {found}" if kind == "model" else f"is the report {found!r}"
    else:
        return
    raise UserError(f"{path} would be overwritten, and it {what}: choose another name with -o, or add --overwrite.")


def check_model_output(path: Path, target: str, overwrite: bool) -> Path:
    """The same for a model and the report beside it, whose path is returned."""
    check_output(path, ".onnx", target, overwrite)
    report = path.with_suffix(".html")
    # The report of a model that has been deleted describes nothing any more.
    orphan = report.is_file() and not path.exists() and (title_of(report) or "").startswith(model_title(""))
    check_output(report, ".html", model_title(target), overwrite or orphan)
    return report


def write_output(path: Path, content: bytes) -> None:
    """Renamed into place, so that an interruption never leaves half a file where a good one was."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)


def _target_of(path: Path) -> str | None:
    try:
        return ", ".join(model.info.target for model in load_models(path))
    except ModelError:
        return None
