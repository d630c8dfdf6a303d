"""`demo`."""

import typer

from fielddaemon.cli.extras import needs_extra

app = typer.Typer()


@app.command()
def demo() -> None:
    """Train on real leaves, and measure others with a simulated FieldSpec. Needs no hardware or network."""
    with needs_extra("demo"):
        from fielddaemon.demo import tour

    tour.run()
