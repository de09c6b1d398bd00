"""`upkin groups` and `upkin keep`."""

from pathlib import Path
from typing import Any

import click

from upkin import Group, Library
from upkin.api.grouping import KINDS
from upkin.cli import options
from upkin.cli.output import say, show, show_json
from upkin.core.wording import amount, count
from upkin.library.photo import IndexedPhoto


@click.command()
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@click.option("--kind", type=click.Choice(KINDS), help="List only groups of this kind.")
@options.json
def groups(paths: tuple[Path, ...], kind: str | None, as_json: bool) -> None:
    """List the copies, and the shots of one scene, that scans have found.

    Each group of copies has one file to keep. A spare holds no picture that this keeper lacks; a
    version was edited, or holds something more. With paths, only the groups that have a photo there
    are listed.
    """
    library = Library()
    found = library.groups(paths, kind=kind)
    for group in found:
        _present(group, as_json)
    totals = {each: sum(g.kind == each for g in found) for each in ([kind] if kind else KINDS)}
    for each, total in totals.items():
        if (stale := library.count_groups(each, paths) - total) > 0:
            say(
                f"Left out {count(stale, f'{each} group')} whose files have changed or gone. "
                "`upkin scan FOLDER` brings the groups up to date."
            )
    if not library.count_photos():
        say("The index holds no photos yet. Run `upkin scan FOLDER` first.")
    elif not as_json:
        say(" and ".join(count(n, f"{each} group") for each, n in totals.items()) + ".")
        if totals.get("copy"):
            spares = sum(group.roles.count("spare") for group in found)
            room = amount(sum(group.spare_bytes for group in found))
            say(f"{count(spares, 'spare')} {'takes' if spares == 1 else 'take'} {room}.")


@click.command()
@click.argument("path", type=options.PATH)
@options.json
def keep(path: Path, as_json: bool) -> None:
    """Make this file the one to keep among its copies."""
    with Library() as library:
        _present(library.keep(path), as_json)


def _present(group: Group, as_json: bool) -> None:
    if as_json:
        line: dict[str, Any] = group._asdict()
        for field in ("photos", *(("differences", "spare_bytes") if group.kind == "scene" else ())):
            del line[field]
        show_json(line)
        return
    show(f"{'Copies' if group.kind == 'copy' else 'Scene'} {group.id}")
    for photo, role, reason in zip(group.photos, group.roles, group.reasons, strict=True):
        show(f"  {role:<7} {_facts(photo)}  {photo.path}  ({reason})")
    show("")


def _facts(photo: IndexedPhoto) -> str:
    analysis = photo.analysis
    assert analysis
    size = f"{analysis.width:>5} x {analysis.height:<5}"
    return f"{size} {analysis.format:<4} {amount(photo.size):>8}"
