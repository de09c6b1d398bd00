"""`upkin groups`."""

from typing import Any

import click

from upkin.cli import options
from upkin.cli.output import count, say, show, show_json
from upkin.library.library import open_library
from upkin.linking.groups import KINDS, Group, Member, all_groups


@click.command()
@click.option("--kind", type=click.Choice(KINDS), help="List only groups of this kind.")
@options.json
def groups(kind: str | None, as_json: bool) -> None:
    """List the copies, and the shots of one scene, that scans have found.

    A group of copies starts with its best version, and says how each of the others differs from
    that. Upkin never deletes a photo.
    """
    totals = dict.fromkeys([kind] if kind else KINDS, 0)
    with open_library() as library:
        for each in totals:
            for group in all_groups(library.index, each):
                totals[each] += 1
                if as_json:
                    show_json(_for_scripts(group))
                else:
                    _show(group)
            if (stale := library.index.links.count_groups(each) - totals[each]) > 0:
                say(
                    f"Left out {count(stale, f'{each} group')} whose files have changed or gone. "
                    "`upkin scan FOLDER` brings the groups up to date."
                )
        if not library.index.photos.count():
            say("The index holds no photos yet. Run `upkin scan FOLDER` first.")
        elif not as_json:
            say(" and ".join(count(n, f"{each} group") for each, n in totals.items()) + ".")


def _for_scripts(group: Group) -> dict[str, Any]:
    paths = [str(member.photo.path) for member in group.members]
    line: dict[str, Any] = {"id": group.id, "kind": group.kind, "paths": paths}
    if group.kind == "copy":
        line |= {"best": paths[0], "differences": [each.differences for each in group.members]}
    return line


def _show(group: Group) -> None:
    copies = group.kind == "copy"
    show(f"{'Copies' if copies else 'Scene'} {group.id}")
    for member in group.members:
        remark = f"  ({', '.join(member.differences) or 'best'})" if copies else ""
        show(f"  {_facts(member)}  {member.photo.path}{remark}")
    show("")


def _facts(member: Member) -> str:
    analysis, size = member.photo.analysis, member.photo.size
    assert analysis
    weight = f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
    return f"{analysis.width:>5} x {analysis.height:<5} {analysis.format:<4} {weight:>8}"
