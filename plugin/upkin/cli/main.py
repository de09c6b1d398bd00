"""The `upkin` command, and the one place where an expected error becomes a message."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from upkin.cli import darktable, groups, hosts, purge, review, scan, service, similar, turns, watch
from upkin.cli.output import say
from upkin.errors import IndexDamagedError, UpkinError

app = typer.Typer(
    name="upkin",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Start with `upkin scan FOLDER`. Exit status: 0 done, 1 done but some photos failed, "
    "2 could not run.",
)

_PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Find": (scan.scan, scan.orient, similar.similar, groups.groups, watch.watch),
    "Decide": (review.review, turns.apply, turns.undo, turns.reset),
    "Set up": (hosts.install, hosts.uninstall, hosts.doctor, purge.purge),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(service.app, name="service", rich_help_panel="Set up")
app.command(hidden=True)(hosts.action)
app.command(hidden=True)(darktable.darktable)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"upkin {version('upkin')}")
        raise typer.Exit


@app.callback()
def upkin(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Find the photos that lie sideways or upside down, and each photo's copies and look-alikes.

    Upkin runs on your computer, sends nothing anywhere, and never changes a photo file.
    """


def main() -> None:
    if sys.stdout is None:  # as under pythonw, which runs the service on Windows
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace", line_buffering=sys.stdout.isatty(), write_through=False
        )
    try:
        try:
            app(prog_name="upkin")
        except IndexDamagedError as error:
            say(str(error))
            app(prog_name="upkin")
    except UpkinError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except SystemExit as ending:
        if ending.code == 130:
            say("Stopped. The work done so far is kept: run the command again to go on.")
        raise


def _fail(message: str) -> None:
    say(f"upkin: {message}")
    sys.exit(2)
