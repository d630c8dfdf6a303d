"""Turn a missing optional library into the command that installs it."""

from collections.abc import Iterator
from contextlib import contextmanager

from fielddaemon.errors import UserError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that only work with the given extra installed."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"This command needs {error.name}, which is not installed: "
            f'run pip install ".[{extra}]" in the fielddaemon folder.'
        ) from error
