"""`upkin groups`."""

from typing import Any

import click

from upkin import Group, Library
from upkin.api.grouping import KINDS
from upkin.cli import options
from upkin.cli.output import count, say, show, show_json
from upkin.library.photo import IndexedPhoto


@click.command()
@click.option("--kind", type=click.Choice(KINDS), help="List only groups of this kind.")
@options.json
def groups(kind: str | None, as_json: bool) -> None:
    """List the copies, and the shots of one scene, that scans have found.

    A group of copies starts with its best version, and says how each of the others differs from
    that. Upkin never deletes a photo.
    """
    library = Library()
    found = library.groups(kind=kind)
    for group in found:
        show_json(_for_scripts(group)) if as_json else _show(group)
    totals = {each: sum(g.kind == each for g in found) for each in ([kind] if kind else KINDS)}
    for each, total in totals.items():
        if (stale := library.count_groups(each) - total) > 0:
            say(
                f"Left out {count(stale, f'{each} group')} whose files have changed or gone. "
                "`upkin scan FOLDER` brings the groups up to date."
            )
    if not library.count_photos():
        say("The index holds no photos yet. Run `upkin scan FOLDER` first.")
    elif not as_json:
        say(" and ".join(count(n, f"{each} group") for each, n in totals.items()) + ".")


def _for_scripts(group: Group) -> dict[str, Any]:
    line: dict[str, Any] = {"id": group.id, "kind": group.kind, "paths": group.paths}
    if group.kind == "copy":
        line |= {"best": group.best, "differences": group.differences}
    return line


def _show(group: Group) -> None:
    copies = group.kind == "copy"
    show(f"{'Copies' if copies else 'Scene'} {group.id}")
    for photo, differences in zip(group.photos, group.differences, strict=True):
        remark = f"  ({', '.join(differences) or 'best'})" if copies else ""
        show(f"  {_facts(photo)}  {photo.path}{remark}")
    show("")


def _facts(photo: IndexedPhoto) -> str:
    analysis, size = photo.analysis, photo.size
    assert analysis
    weight = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
    return f"{analysis.width:>5} x {analysis.height:<5} {analysis.format:<4} {weight:>8}"
