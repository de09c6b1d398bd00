"""`upkin split`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from upkin import Library, Print, SplitPage
from upkin.cli import options
from upkin.cli.output import say, show, show_json
from upkin.cli.report import Report
from upkin.core.wording import count

_TURNS = {90: "turned right", 180: "turned over", 270: "turned left"}


@click.command()
@options.paths
@click.option("--to", type=options.PATH, metavar="FOLDER", help="Default: beside each scan.")
@click.option("--keep-border", is_flag=True, help="Keep each print's paper border.")
@click.option("--dry-run", is_flag=True, help="Say what would be written, and write nothing.")
@options.engine
@options.weights
@options.jobs
@options.json
def split(
    paths: Sequence[Path],
    to: Path | None,
    keep_border: bool,
    dry_run: bool,
    engine: str | None,
    weights: Path | None,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Cut the prints out of scans and album pages, as new files.

    Each print is straightened and turned upright. The scan stays as it is, no file is overwritten,
    and a print that has been cut out before is not written again.
    """
    with (
        Library(jobs=jobs, engine=engine, weights=weights) as library,
        Report(as_json, bool) as report,
    ):
        tell = partial(_tell, report=report, as_json=as_json)
        pages = library.split(
            paths, to=to, keep_border=keep_border, dry_run=dry_run, progress=report, on_page=tell
        )
    say(_summary(pages, dry_run))
    report.exit_if_failed()


def _tell(page: SplitPage, report: Report, as_json: bool) -> None:
    if as_json:
        line = {"path": page.path, "prints": [each._asdict() for each in page.prints]}
        show_json(line | {"error": page.error} if page.error else line)
    elif page.prints:
        show(page.path)
        for each in page.prints:
            show(f"  {each.file}{_remarks(each)}")
    if page.error:
        report.problem(f"{page.path}: {page.error}")


def _remarks(one: Print) -> str:
    remarks = [_TURNS.get(one.turn or 0) if one.new else "cut out before"]
    if one.copies:
        more = f" and {len(one.copies) - 1:,} more" if one.copies[1:] else ""
        remarks.append(f"already in the library as {one.copies[0]}{more}")
    return f"  ({', '.join(filter(None, remarks))})" if any(remarks) else ""


def _summary(pages: Sequence[SplitPage], dry_run: bool) -> str:
    prints = [each for page in pages for each in page.prints]
    if not prints:
        return f"No prints in {count(len(pages), 'photo')}."
    new, scans = sum(each.new for each in prints), sum(bool(page.prints) for page in pages)
    summary = f"{count(len(prints), 'print')} on {count(scans, 'scan')}. "
    summary += f"{'Would write' if dry_run else 'Wrote'} {count(new, 'file')}."
    if known := sum(bool(each.copies) for each in prints):
        summary += f" The library already had {known:,}."
    return summary + " `upkin undo --last` takes this back." * bool(new and not dry_run)
