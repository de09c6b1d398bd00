"""`upkin tidy`."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from upkin import Library, Spare, Tidied, UpkinError
from upkin.cli import options
from upkin.cli.output import say, show, show_json
from upkin.cli.report import Report
from upkin.core.wording import amount, count


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH, metavar="PATH...")
@click.option(
    "--keep",
    multiple=True,
    type=options.PATH,
    metavar="FOLDER",
    help="A folder that keepers may be in, and in which nothing moves. May be repeated.",
)
@click.option("--identical", is_flag=True, help="Only spares with the same bytes as their keeper.")
@click.option("--empty", is_flag=True, help="Hand what was set aside to the system's trash.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.jobs
@options.json
def tidy(
    paths: tuple[Path, ...],
    keep: tuple[Path, ...],
    identical: bool,
    empty: bool,
    dry_run: bool,
    yes: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Set spare copies aside, in a hidden .upkin-aside folder.

    A spare moves only if its keeper is under the same paths or in a --keep folder. Its ratings,
    keywords and captions go to the keeper first. `upkin undo --last` brings it back.
    """
    if empty == bool(paths) or (empty and (keep or identical)):
        raise click.UsageError("Give the folders to tidy, or --empty alone.")
    with Library(jobs=jobs) as library:

        def work(dry: bool, report: Report) -> Tidied:
            if empty:
                return library.empty_aside(dry_run=dry, progress=report)
            return library.tidy(paths, keep=keep, identical=identical, dry_run=dry, progress=report)

        result = _with_meter(lambda report: work(dry_run or not yes, report))
        listed: list[Spare] = []
        if not (yes or dry_run) and result.moved:
            plan = result
            listed = [] if as_json else plan.spares
            _ask(plan, empty, say if as_json else show)
            result = _with_meter(
                lambda report: (
                    work(False, report) if empty else library.carry_out(plan, progress=report)
                )
            )
    known = set(listed)
    for spare in result.spares:
        if as_json:
            show_json(spare._asdict())
        elif spare not in known:
            _describe(spare, empty, show)
    _summarise(result, empty, planned=dry_run)
    if any(spare.failed for spare in result.spares):
        sys.exit(1)


def _with_meter(work: Callable[[Report], Tidied]) -> Tidied:
    with Report(False, lambda record: False) as report:
        return work(report)


def _ask(plan: Tidied, empty: bool, tell: Callable[[str], None]) -> None:
    for spare in plan.spares:
        _describe(spare, empty, tell)
    _summarise(plan, empty, planned=True)
    if not sys.stdin.isatty():
        raise UpkinError("Nothing has been moved: without a terminal to ask in, add --yes.")
    if not click.confirm("Go ahead?", err=True):
        say("Nothing has been moved.")
        sys.exit(0)


def _describe(spare: Spare, empty: bool, tell: Callable[[str], None]) -> None:
    verb = "stays" if not spare.moved_to else "trash" if empty else "aside"
    carried = f"; the keeper gets its {', '.join(spare.carried)}" if spare.carried else ""
    why = "" if verb == "trash" else f"  ({spare.reason}{carried})"
    tell(f"{verb}  {amount(spare.size):>8}  {spare.path}{why}")
    if spare.keeper:
        tell(f"{'keeper':>15}  {spare.keeper}")


def _summarise(result: Tidied, empty: bool, planned: bool) -> None:
    moved, stayed = len(result.moved), len(result.stayed)
    what = f"{count(moved, 'file' if empty else 'spare')} ({amount(result.bytes)})"
    rest = f" {stayed:,} {'stays' if stayed == 1 else 'stay'}." if stayed else ""
    if not result.spares:
        say("Nothing has been set aside." if empty else "There are no spare copies to set aside.")
    elif empty:
        say(f"{'Would hand' if planned else 'Handed'} {what} to the trash.{rest}")
    else:
        say(f"{'Would set' if planned else 'Set'} {what} aside.{rest}")
    if result.run:
        say("  Next: upkin tidy --empty   (hand them to the trash, which frees the space)")
        say(f"  Next: upkin undo --run {result.run}   (bring them back)")
