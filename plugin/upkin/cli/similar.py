"""`upkin similar`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import click

from upkin import Library, Match, PhotoError
from upkin.cli import options
from upkin.cli.output import say, show, show_json
from upkin.photos.paths import canonical


@click.command()
@click.argument("photos", metavar="PHOTO...", type=options.PATH, nargs=-1, required=True)
@click.option(
    "--count", "-n", type=click.IntRange(1), metavar="N", help="Matches for each. Default: 12."
)
@click.option(
    "--by",
    type=click.Choice(["auto", "rihog"]),
    default="auto",
    help="rihog ranks by gradients alone, as in the Ri-HOG paper.",
)
@options.weights
@options.json
def similar(
    photos: Sequence[Path],
    count: int | None,
    by: Literal["auto", "rihog"],
    weights: Path | None,
    as_json: bool,
) -> None:
    """List the indexed photos most like a photo, best first.

    The photo itself need not be indexed. A match is a copy (the same exposure), a scene (another
    shot of the same thing) or just alike.
    """
    failed = fell_back = False
    with Library(matches=count, weights=weights) as library:
        for path in map(canonical, photos):
            try:
                found = library.similar(path, by=by)
            except PhotoError as error:
                failed = True
                say(f"{path}: {error}")
                if as_json:
                    show_json({"path": str(path), "matches": [], "error": str(error)})
                continue
            fell_back |= found.fell_back
            (_show_json if as_json else _show)(path, found)
    if fell_back:
        say(
            "Ranked by Ri-HOG alone, for want of embeddings to compare. For better matches, run "
            "`upkin scan --engine full` on your folders."
        )
    if failed:
        sys.exit(1)


def _show_json(path: Path, matches: list[Match]) -> None:
    lines = [
        {"path": match.path, "score": match.score, "kind": match.kind}
        | ({"differences": match.differences} if match.differences else {})
        for match in matches
    ]
    show_json({"path": str(path), "matches": lines})


def _show(path: Path, matches: list[Match]) -> None:
    show(str(path))
    for match in matches:
        remark = f"  ({', '.join(match.differences)})" if match.differences else ""
        show(f"  {match.score:.2f}  {match.kind:<5}  {match.path}{remark}")
    if not matches:
        show("  The index holds no other photo that is still there.")
