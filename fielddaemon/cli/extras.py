"""Import an extra's libraries, or name the command that installs them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from fielddaemon.errors import missing_extra


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that only work with the given extra installed."""
    # These libraries make very many lasting objects. Searching them for garbage, while they load and again at
    # exit, would take a fifth of a small training's time.
    gc.disable()
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(error, extra) from error
    finally:
        gc.freeze()
        gc.enable()
