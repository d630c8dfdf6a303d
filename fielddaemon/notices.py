"""What a command says along the way. It goes to stderr, which leaves stdout to the results."""

import typer


def tell(message: str) -> None:
    typer.echo(message, err=True)
