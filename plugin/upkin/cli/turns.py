"""`upkin apply`, `upkin undo` and `upkin reset`."""

from collections.abc import Sequence
from pathlib import Path

import click

from upkin.cli import options
from upkin.cli.output import count, say
from upkin.cli.report import Report
from upkin.cli.scan import tell_pending
from upkin.core.settings import load_settings


@click.command()
@options.paths
@options.dry_run
@options.json
def apply(paths: Sequence[Path], dry_run: bool, as_json: bool) -> None:
    """Make the confident suggested turns, in sidecars or in the gallery that owns the photo.

    The photo files stay as they are, and `upkin undo` takes a turn back.
    """
    report = _ask("APPLY", paths, dry_run, as_json)
    say(f"{'Would turn' if dry_run else 'Turned'} {count(_turned(report), 'photo')}.")
    if unsure := report.statuses["unsure"]:
        say(f"Left {count(unsure, 'doubtful photo')} alone: see upkin review.")
    _close(report)


@click.command()
@options.paths
@options.dry_run
@options.json
def undo(paths: Sequence[Path], dry_run: bool, as_json: bool) -> None:
    """Take back the turns that Upkin made. They are not suggested again until `upkin reset`."""
    report = _ask("UNDO", paths, dry_run, as_json)
    say(f"{'Would take' if dry_run else 'Took'} back {count(_turned(report), 'turn')}.")
    _close(report)


@click.command()
@options.paths
@options.json
def reset(paths: Sequence[Path], as_json: bool) -> None:
    """Forget your decisions about photos, so that Upkin may suggest turns and tags again.

    That is your own turns, dismissals, removed tags and "not the same". No photo is turned.
    """
    report = _ask("RESET", paths, False, as_json)
    say(f"Cleared your decisions about {count(report.statuses.total(), 'photo')}.")
    _close(report)


def _ask(request: str, paths: Sequence[Path], dry_run: bool, as_json: bool) -> Report:
    from upkin.indexing.scan import scan
    from upkin.library.library import open_library
    from upkin.sync.rules import Ask

    settings = load_settings()
    with open_library() as library, Report(as_json, lambda r: "turn" in r.changed) as report:
        scan(library, paths, settings, report, request=Ask[request], dry_run=dry_run)
    return report


def _turned(report: Report) -> int:
    return len(report.changed["turn"] - report.pending.keys())


def _close(report: Report) -> None:
    tell_pending(report)
    report.exit_if_failed()
