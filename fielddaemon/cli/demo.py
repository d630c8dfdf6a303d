"""`demo`."""

from typing import Annotated

import typer

from fielddaemon.cli.extras import needs_extra

app = typer.Typer()


@app.command()
def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Do the measuring yourself, on the phone's page.")] = False,
    port: Annotated[int, typer.Option(min=1, max=65535, metavar="N", help="The page's port on 127.0.0.1.")] = 8000,
) -> None:
    """Measure real leaves with the starter, adapt it with twenty, and see the gain. Needs no hardware or network."""
    with needs_extra("demo"):
        from fielddaemon.demo import rehearsal, tour

    if serve:
        rehearsal.run(port)
    else:
        tour.run()
