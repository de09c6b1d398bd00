"""The `upkin` command, and the one place where an expected error becomes a message."""

import importlib
import io
import os
import sys

import click

from upkin.cli.output import say
from upkin.core.errors import IndexDamagedError, UpkinError

_SECTIONS = {
    "Find": ("scan", "orient", "similar", "groups", "watch"),
    "Decide": ("review", "apply", "undo", "reset"),
    "Set up": ("install", "uninstall", "doctor", "service", "purge"),
}
_MODULES = {
    "darktable": ("darktable",),
    "groups": ("groups",),
    "hosts": ("install", "uninstall", "doctor", "action"),
    "purge": ("purge",),
    "review": ("review",),
    "scan": ("scan", "orient"),
    "service": ("service",),
    "similar": ("similar",),
    "turns": ("apply", "undo", "reset"),
    "watch": ("watch",),
}


class _Commands(click.Group):
    """Imports only the command that is run: start-up is most of a query's time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                return getattr(importlib.import_module(f"upkin.cli.{module}"), cmd_name)
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{c.name:<9}", c.get_short_help_str(200)) for c in commands])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            say("Stopped. The work done so far is kept: run the command again to go on.")
            sys.exit(130)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Start with `upkin scan FOLDER`. Exit status: 0 done, 1 done but some photos failed, "
    "2 could not run.",
)
@click.version_option(package_name="upkin", message="upkin %(version)s")
def upkin() -> None:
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
            _run()
        except IndexDamagedError as error:
            say(str(error))
            _run()
    except UpkinError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _run() -> None:
    upkin.main(prog_name="upkin", windows_expand_args=False)  # [1] or %x% in a name is text


def _fail(message: str) -> None:
    say(f"upkin: {message}")
    sys.exit(2)
