"""The hidden command that darktable's script runs."""

from pathlib import Path

import click

from upkin.cli import options
from upkin.menus.darktable.answer import answer


@click.command()
@click.argument("ask", type=options.PATH)
def darktable(ask: Path) -> None:
    """Answer the request that Upkin's script in darktable has written to a file."""
    answer(ask)
