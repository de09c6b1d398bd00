"""The `upkin` command, and the one place where an expected error becomes a message."""

import atexit
import gc
import importlib
import io
import logging
import os
import sys

import click

from upkin.cli.output import say
from upkin.core.errors import UpkinError
from upkin.library.history import coming_from

_SECTIONS = {
    "Find": ("scan", "orient", "similar", "groups", "watch"),
    "Decide": ("review", "keep", "apply", "split", "turn", "tidy", "history", "undo", "reset"),
    "Set up": ("install", "uninstall", "doctor", "service", "purge"),
}
_MODULES = {
    "groups": ("groups", "keep"),
    "menus": ("action", "darktable"),
    "review": ("review",),
    "scan": ("scan", "orient"),
    "setup": ("install", "uninstall", "doctor", "service", "purge"),
    "similar": ("similar",),
    "tidy": ("tidy",),
    "split": ("split",),
    "turns": ("apply", "turn", "history", "undo", "reset"),
    "watch": ("watch",),
}


class _Messages(logging.Handler):
    """Warnings are for the user. The rest is shown with -v, and says where it comes from."""

    verbose = False

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            say(record.getMessage())
        elif self.verbose:
            say(f"{record.relativeCreated / 1000:7.3f} {record.name}: {record.getMessage()}")


_MESSAGES = _Messages()


def _set_verbose(context: click.Context, option: click.Parameter, verbose: bool) -> None:
    if verbose:
        _MESSAGES.verbose = True
        logging.getLogger("upkin").setLevel(logging.DEBUG)


_VERBOSE = click.Option(
    ["--verbose", "-v"],
    is_flag=True,
    expose_value=False,
    callback=_set_verbose,
    help="Say what is being done, and why.",
)


def _with_verbose(command: click.Command) -> click.Command:
    command.params.append(_VERBOSE)
    return command


class _Commands(click.Group):
    """Imports only the command that is run: start-up is most of a query's time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _SECTIONS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                command = getattr(importlib.import_module(f"upkin.cli.{module}"), cmd_name)
                return command if _VERBOSE in command.params else _with_verbose(command)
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
    params=[_VERBOSE],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Start with `upkin scan FOLDER`. Exit status: 0 done, 1 done but some photos failed, "
    "2 could not run.",
)
@click.version_option(package_name="upkin", message="upkin %(version)s")
def upkin() -> None:
    """Find the photos that lie sideways or upside down, and each photo's copies and look-alikes.

    Upkin runs on your computer, sends nothing anywhere, and changes no photo unless you ask.
    """


def main() -> None:
    # Nearly all that a command makes either lives to its end or has no cycles.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if sys.stdout is None:  # as under pythonw, which runs the service on Windows
        sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace", line_buffering=sys.stdout.isatty(), write_through=False
        )
    for stream in (sys.stdout, sys.stderr):
        # Into a pipe or a file Windows writes a code page, which most names do not fit.
        if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.getLogger("upkin").addHandler(_MESSAGES)
    try:
        with coming_from("command"):
            # [1] or %x% in a name is text
            upkin.main(prog_name="upkin", windows_expand_args=False)
    except (UpkinError, OSError) as error:
        say(f"upkin: {UpkinError.of(error) if isinstance(error, OSError) else error}")
        sys.exit(2)
