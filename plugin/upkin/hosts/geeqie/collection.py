"""Showing photos in a given order, as a Geeqie collection."""

import hashlib
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from upkin.atomic import write_atomically
from upkin.errors import UpkinError
from upkin.hosts.installation import own_folder
from upkin.locations import private_folder

# A collection has no way to escape a quote, and holds UTF-8 only.
_UNLISTABLE = re.compile('["\n\ud800-\udfff]')
_PATIENCE = 30


def write_collection(paths: Sequence[Path]) -> Path:
    """The collection file, named after the first photo. It replaces the one before."""
    folder = private_folder("hosts", "geeqie")
    for earlier in folder.glob("*.gqv"):
        earlier.unlink(missing_ok=True)
    lines = ["#Geeqie collection", *(f'"{_listable(path)}"' for path in paths), "#end", ""]
    collection = folder / f"Similar to {_UNLISTABLE.sub('_', paths[0].stem)[:50]}.gqv"
    write_atomically(collection, os.fsencode("\n".join(lines)), mode=0o600)
    return collection


def open_collection(collection: Path, flatpak: str | None) -> None:
    """Have the running Geeqie open it in a window, without raising its main window over that."""
    geeqie = ["flatpak", "run", flatpak] if flatpak else ["geeqie"]
    try:
        usage = subprocess.run([*geeqie, "--help"], capture_output=True, timeout=_PATIENCE).stdout
        # Not waited for: if no Geeqie is running any more, this one stays.
        subprocess.Popen([*geeqie, *open_arguments(usage, collection)], stdin=subprocess.DEVNULL)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UpkinError(f"Cannot reach Geeqie: {error}. Open {collection} in it.") from error


def open_arguments(usage: bytes, collection: Path) -> list[str]:
    """2.0 spells the option with a colon, 2.5 with an equals sign, and 2.6 has no --remote."""
    remote = ["--remote"] if b"-r, --remote" in usage else []
    return [*remote, f"--File{':' if b'--File:' in usage else '='}{collection}"]


def real_photo(path: Path) -> Path:
    """The photo that a collection's entry stands for."""
    return path.readlink() if path.parent == own_folder("geeqie") / "links" else path


def _listable(path: Path) -> Path:
    """The path, or a way to it through a link. Linking the folder keeps the sidecar in sight."""
    if not _UNLISTABLE.search(str(path)):
        return path
    if _UNLISTABLE.search(path.name):
        return _link_to(path)
    return _link_to(path.parent) / path.name


def _link_to(target: Path) -> Path:
    distinct = hashlib.sha256(os.fsencode(target)).hexdigest()[:12]
    name = f"{distinct} {_UNLISTABLE.sub('_', target.name)[-50:]}"
    link = private_folder("hosts", "geeqie", "links") / name
    if not link.is_symlink():
        link.symlink_to(target)
    return link
