"""The hidden commands that the galleries' menu entries and darktable's script run."""

from collections.abc import Sequence
from pathlib import Path

import click

from upkin.cli import options
from upkin.cli.output import say
from upkin.menus.darktable.answer import answer
from upkin.menus.desktop import run_action


@click.command()
@click.argument("action_id")
@click.argument("paths", type=options.PATH, nargs=-1)
@click.option("--host", "name", required=True)
def action(action_id: str, paths: Sequence[Path], name: str) -> None:
    """Run one of the manifest's actions for a gallery's menu, which has no terminal."""
    for message in run_action(name, action_id, paths):
        say(message)


@click.command()
@click.argument("ask", type=options.PATH)
def darktable(ask: Path) -> None:
    """Answer the request that Upkin's script in darktable has written to a file."""
    answer(ask)
