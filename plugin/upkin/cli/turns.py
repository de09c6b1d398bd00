"""`upkin apply`, `turn`, `history`, `undo` and `reset`."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from upkin import Library, Record, Run
from upkin.cli import options
from upkin.cli.output import describe, describe_undone, say, show, show_json
from upkin.cli.report import Report
from upkin.cli.scan import tell_pending
from upkin.core.wording import count
from upkin.photos.names import ASIDE_FOLDER
from upkin.sync.rules import DIRECTIONS

_MOST_NAMED = 20


@click.command()
@options.paths
@click.option(
    "--embed",
    is_flag=True,
    help="Also write the turns, earlier ones included, into JPEG, TIFF, PNG and WebP files.",
)
@options.dry_run
@options.json
def apply(paths: Sequence[Path], embed: bool, dry_run: bool, as_json: bool) -> None:
    """Make the confident suggested turns, in sidecars or in the gallery that owns the photo.

    The photo files stay as they are, unless you ask for --embed so that browsers, phones and mail
    show the turn too. No pixel is recompressed, and `upkin undo` takes either back.
    """
    with _report(as_json) as report, Library() as library:
        library.apply(paths, embed=embed, dry_run=dry_run, progress=report)
    say(f"{'Would turn' if dry_run else 'Turned'} {count(_turned(report), 'photo')}.")
    if embed:
        files = count(len(report.changed["file"]), "file")
        say(f"{'Would write' if dry_run else 'Wrote'} the turn into {files}.")
    for cause, number in Counter(report.skipped.values()).most_common():
        say(f"The turn of {count(number, 'photo')} stays outside the file: {cause}.")
    if unsure := report.statuses["unsure"]:
        say(f"Left {count(unsure, 'doubtful photo')} alone: see upkin review.")
    _close(report)


@click.command()
@click.argument("direction", type=click.Choice(list(DIRECTIONS)))
@options.paths
@options.dry_run
@options.json
def turn(direction: str, paths: Sequence[Path], dry_run: bool, as_json: bool) -> None:
    """Turn or mirror photos yourself, from how they are shown now.

    It counts as your decision, whatever Upkin thinks of them. Mirror swaps left and right, as for
    a slide that was scanned from the wrong side. Identical files that lie the same way are turned
    too. The photo files stay as they are.
    """
    try:
        with _report(as_json) as report, Library() as library:
            library.turn(direction, paths, dry_run=dry_run, progress=report)
    except KeyboardInterrupt:
        say("Stopped. The same command goes on with the rest, and turns none twice.")
        sys.exit(130)
    verb = "mirror" if direction == "mirror" else "turn"
    done = f"Would {verb}" if dry_run else f"{verb.capitalize()}ed"
    say(f"{done} {count(_turned(report), 'photo')}.")
    _close(report)


@click.command()
@click.option("-n", "limit", type=click.IntRange(1, 2**31), metavar="N", help="Only the newest N.")
@options.json
def history(limit: int | None, as_json: bool) -> None:
    """List each run that changed something, newest first, for `upkin undo --run`."""
    runs = Library().history(limit=limit)
    for run in runs:
        show_json(run._asdict()) if as_json else show(_describe(run))
    if not runs:
        say("There are no runs yet. For turns made by Upkin 0.1, use `upkin undo PATH`.")


@click.command()
@click.argument("paths", metavar="[PATH]...", type=options.PATH, nargs=-1)
@click.option("--last", is_flag=True, help="Take back the newest run that still stands.")
@click.option("--run", type=int, metavar="N", help="Take back run N of `upkin history`.")
@options.dry_run
@options.json
def undo(paths: Sequence[Path], last: bool, run: int | None, dry_run: bool, as_json: bool) -> None:
    """Take back a whole run, or the turns that Upkin made under some paths.

    After a run is undone, all is as it was before it, except for what you have changed since. A
    turn that is taken back by its path is not suggested again until `upkin reset`.
    """
    if bool(paths) + last + (run is not None) != 1:
        raise click.UsageError("Give either paths, --last or --run N.")
    if not paths:
        _undo_run(run, dry_run, as_json)
        return
    with _report(as_json, describe_undone) as report, Library() as library:
        library.undo(paths, dry_run=dry_run, progress=report)
    say(f"{'Would take' if dry_run else 'Took'} back {count(_turned(report), 'turn')}.")
    _close(report)


def _undo_run(number: int | None, dry_run: bool, as_json: bool) -> None:
    library = Library()
    if not (run := library.find_run(number)):
        say("There is nothing to undo.")
        return
    name = f"run {run.run} ({run.command}, {_when(run)})"
    if not run.left:
        say(f"Nothing to do: {name} has been undone already.")
        return
    with library, Report(as_json, lambda record: record.changed, line=describe_undone) as report:
        library.undo_run(run.run, dry_run=dry_run, progress=report)
    for path, cause in list(report.skipped.items())[:_MOST_NAMED]:
        say(f"{path} stays as it is: {cause}.")
    left = len(report.skipped) + report.failures
    done = f"{max(run.left - left, 0):,} of " * bool(left) + count(run.left, "photo")
    say(f"{'Would undo' if dry_run else 'Undid'} {name} for {done}.")
    if report.changed["aside"] and not dry_run:
        say(f"The prints wait in {ASIDE_FOLDER}, until `upkin tidy --empty`.")
    if report.failures:
        say(f"Run `upkin undo --run {run.run}` again once the rest can be reached and written.")
    _close(report)


def _describe(run: Run) -> str:
    remarks = [] if run.source == "command" else [run.source]
    if run.left < run.count:
        remarks.append(f"{run.count - run.left:,} undone" if run.left else "undone")
    line = f"{run.run:>5}  {_when(run)}  {run.command:<14} {count(run.count, 'photo')}"
    return f"{line}  ({', '.join(remarks)})" if remarks else line


def _when(run: Run) -> str:
    return run.time[:16].replace("T", " ")


@click.command()
@options.paths
@options.json
def reset(paths: Sequence[Path], as_json: bool) -> None:
    """Forget your decisions about photos, so that Upkin may suggest turns and tags again.

    That is your own turns, dismissals, removed tags and "not the same". No photo is turned.
    """
    with _report(as_json) as report, Library() as library:
        library.reset(paths, progress=report)
    say(f"Cleared your decisions about {count(report.statuses.total(), 'photo')}.")
    _close(report)


def _report(as_json: bool, line: Callable[[Record], str] = describe) -> Report:
    return Report(as_json, lambda record: {"turn", "file"} & {*record.changed}, line=line)


def _turned(report: Report) -> int:
    return len(report.changed["turn"] - report.pending.keys())


def _close(report: Report) -> None:
    tell_pending(report)
    report.exit_if_failed()
