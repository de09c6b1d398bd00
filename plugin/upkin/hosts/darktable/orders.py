"""A pending change, in the terms that lua/changes.lua carries out."""

from collections.abc import Sequence

from upkin.hosts.darktable.catalogue import Image
from upkin.hosts.darktable.mailbox import join_line
from upkin.library.photo import Change
from upkin.metadata.flip import flip_of_orientation


def orders_for(versions: Sequence[Image], change: Change) -> bytes:
    """The lines for one photo. Its duplicates only lose the tags that they inherited."""
    first, *duplicates = versions
    flip = flip_of_orientation(change.orientation).hex() if change.turns else ""
    lines = _order(first, flip, change.add, change.remove)
    for duplicate in duplicates:
        if inherited := sorted(duplicate.tags.intersection(change.remove)):
            lines += _order(duplicate, "", (), inherited)
    return lines


def _order(image: Image, flip: str, add: Sequence[str], remove: Sequence[str]) -> bytes:
    # The path lets the script check the id: darktable may be running on another library.
    tags = [f"+{tag}" for tag in add] + [f"-{tag}" for tag in remove]
    return join_line("change", image.id, image.folder, image.name, flip, *tags)
