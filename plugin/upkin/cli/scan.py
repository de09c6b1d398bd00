"""`upkin scan` and `upkin orient`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from upkin import Library
from upkin.cli import options
from upkin.cli.output import say
from upkin.cli.report import Report
from upkin.core.shell import command_line
from upkin.core.wording import count
from upkin.photos.walk import IN_THE_CLOUD

_MOST_LISTED = 50


@click.command()
@options.paths
@options.xmp
@options.jobs
@options.engine
@options.weights
@options.dry_run
@options.json
def scan(
    paths: Sequence[Path],
    xmp: bool,
    jobs: int | None,
    engine: str | None,
    weights: Path | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Index the photos in folders, list those that need turning, and link copies.

    Only new and changed files are read, so run it as often as you like. Photo files are never
    changed. Tags go to the galleries that Upkin is installed in, and with --xmp to sidecars.
    """
    library = Library(jobs=jobs, xmp=xmp or None, engine=engine, weights=weights)
    with library, Report(as_json, "turn", _MOST_LISTED) as report:
        library.scan(paths, dry_run=dry_run, progress=report)
    copies = library.count_groups("copy")
    summarise(report)
    if copies:
        say(f"The index has {count(copies, 'group')} of copies.")
    for what, doing in (("tags", "the tags of"), ("turn", "the orientation of")):
        if (changed := len(report.changed[what])) or (dry_run and what == "tags"):
            say(f"{'Would update' if dry_run else 'Updated'} {doing} {count(changed, 'photo')}.")
    tell_pending(report)
    named = command_line(*paths)
    steps = {
        "upkin review": (report.statuses["turn"] or copies, "look through what was found"),
        f"upkin apply {named}": (
            report.statuses["turn"],
            "turn them; upkin undo --last takes it back",
        ),
        "upkin groups": (copies, "list the copies"),
        "upkin similar PHOTO": (report.statuses.total(), "find photos like one of yours"),
    }
    for command, (useful, purpose) in steps.items():
        if useful and not as_json:
            say(f"  Next: {command}   ({purpose})")
    report.exit_if_failed()


@click.command()
@options.paths
@options.jobs
@options.engine
@options.weights
@options.json
def orient(
    paths: Sequence[Path], jobs: int | None, engine: str | None, weights: Path | None, as_json: bool
) -> None:
    """Say which way is up for photos or folders, and store nothing.

    A turn is from how the photo is shown now. A verdict with a question mark is a best guess.
    """
    with Report(as_json, lambda record: True) as report, Library(jobs=jobs) as library:
        library.orient(paths, engine=engine, weights=weights, progress=report)
    if report.statuses.total() != 1 or report.unread:
        summarise(report)
    report.exit_if_failed()


def summarise(report: Report) -> None:
    words = {"upright": "upright", "turn": "to turn", "unsure": "unsure", "error": "unreadable"}
    parts = [f"{n:,} {word}" for status, word in words.items() if (n := report.statuses[status])]
    total = count(report.statuses.total(), "photo")
    say(f"{total}: {', '.join(parts)}." if parts else "No photos found.")
    if online := report.unread.pop(IN_THE_CLOUD, 0):
        say(f"Passed over {count(online, 'photo')} kept only in the cloud, and downloaded none.")
    if report.unread:
        kinds = ", ".join(f"{n:,} .{kind}" for kind, n in report.unread.most_common())
        say(f"Passed over pictures in formats that Upkin does not read: {kinds}.")


def tell_pending(report: Report) -> None:
    for host, photos in Counter(report.pending.values()).items():
        why = f"{host} owns them, and takes the changes when it runs with Upkin installed"
        why = "they wait for digiKam" if host == "digikam" else f"{why} (upkin install {host})"
        say(f"Changes to {count(photos, 'photo')} are pending: {why}.")
