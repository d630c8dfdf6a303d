"""`--dask`: send the fits to a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from fielddaemon.cli.extras import needs_extra
from fielddaemon.errors import UserError

DaskAddress = Annotated[
    str | None, typer.Option("--dask", metavar="ADDRESS", help="Run the fits on this Dask scheduler's workers.")
]
_PATIENCE_S = 10


@contextmanager
def fits_on(address: str | None) -> Iterator[None]:
    """Without an address, fits stay on this computer's cores."""
    if address is None:
        yield
        return
    with needs_extra("dask"):
        from distributed import Client
        from joblib import parallel_config
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_PATIENCE_S)
        client.wait_for_workers(1, timeout=_PATIENCE_S)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler with workers answers at {address}: start them, or drop --dask.") from error
    with client, parallel_config("dask"):
        yield
