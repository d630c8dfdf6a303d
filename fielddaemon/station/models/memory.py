"""Changing models within a Pi's memory, which has no room for the old graphs beside the new."""

import ctypes
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fielddaemon_models.runtime import Model


@contextmanager
def graphs_closed(in_use: Callable[[], Sequence["Model"]]) -> Iterator[None]:
    """Those that are in use at the end are opened again. Only for the thread that runs the models."""
    closed = {model.file for model in in_use()}
    for file in closed:
        del file.session
    _free()
    try:
        yield
    finally:
        closed &= {model.file for model in in_use()}
        _free()
        for file in closed:
            from fielddaemon_models.runtime.session import GraphSession  # a station that only collects does without it

            file.session = GraphSession(file.content, file.source)


def _free() -> None:
    gc.collect()  # a file and its models refer to each other, so nothing else frees one that is out of use
    with suppress(AttributeError, TypeError):  # another C library, or Windows
        ctypes.CDLL(None).malloc_trim(0)
