"""`deploy`."""

import click


@click.command()
def deploy() -> None:
    raise click.ClickException("not written yet")
