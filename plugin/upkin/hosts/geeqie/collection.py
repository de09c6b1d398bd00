"""Showing photos in a given order, as a Geeqie collection."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.locations import private_folder
from upkin.hosts.installation import own_folder

# A collection has no way to escape a quote, and holds UTF-8 only.
_UNLISTABLE = re.compile('["\n\ud800-\udfff]')


def write_collection(paths: Sequence[Path]) -> Path:
    """The collection file, named after the first photo. It replaces the one before."""
    folder = private_folder("hosts", "geeqie")
    for earlier in folder.glob("*.gqv"):
        earlier.unlink(missing_ok=True)
    lines = ["#Geeqie collection", *(f'"{_listable(path)}"' for path in paths), "#end", ""]
    collection = folder / f"Similar to {_UNLISTABLE.sub('_', paths[0].stem)[:50]}.gqv"
    write_atomically(collection, os.fsencode("\n".join(lines)), mode=0o600)
    return collection


def real_photo(path: Path) -> Path:
    """The photo that a collection's entry stands for."""
    return path.readlink() if path.parent.parent == own_folder("geeqie") / "links" else path


def _listable(path: Path) -> Path:
    """The path, or a way to it through a link. Linking the folder keeps the sidecar in sight."""
    if not _UNLISTABLE.search(str(path)):
        return path
    if _UNLISTABLE.search(path.name):
        return _link_to(path)
    return _link_to(path.parent) / path.name


def _link_to(target: Path) -> Path:
    distinct = hashlib.sha256(os.fsencode(target)).hexdigest()[:12]
    name = _UNLISTABLE.sub("_", target.name)[-50:]
    link = private_folder("hosts", "geeqie", "links", distinct) / name
    if not link.is_symlink():
        link.symlink_to(target)
    return link
