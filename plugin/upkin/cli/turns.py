"""`upkin apply`, `upkin undo` and `upkin reset`."""

from collections.abc import Sequence
from pathlib import Path

import click

from upkin import Library
from upkin.cli import options
from upkin.cli.output import count, say
from upkin.cli.report import Report
from upkin.cli.scan import tell_pending


@click.command()
@options.paths
@options.dry_run
@options.json
def apply(paths: Sequence[Path], dry_run: bool, as_json: bool) -> None:
    """Make the confident suggested turns, in sidecars or in the gallery that owns the photo.

    The photo files stay as they are, and `upkin undo` takes a turn back.
    """
    with _report(as_json) as report:
        Library().apply(paths, dry_run=dry_run, progress=report)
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
    with _report(as_json) as report:
        Library().undo(paths, dry_run=dry_run, progress=report)
    say(f"{'Would take' if dry_run else 'Took'} back {count(_turned(report), 'turn')}.")
    _close(report)


@click.command()
@options.paths
@options.json
def reset(paths: Sequence[Path], as_json: bool) -> None:
    """Forget your decisions about photos, so that Upkin may suggest turns and tags again.

    That is your own turns, dismissals, removed tags and "not the same". No photo is turned.
    """
    with _report(as_json) as report:
        Library().reset(paths, progress=report)
    say(f"Cleared your decisions about {count(report.statuses.total(), 'photo')}.")
    _close(report)


def _report(as_json: bool) -> Report:
    return Report(as_json, lambda record: "turn" in record.changed)


def _turned(report: Report) -> int:
    return len(report.changed["turn"] - report.pending.keys())


def _close(report: Report) -> None:
    tell_pending(report)
    report.exit_if_failed()
