"""Showing photos in Geeqie, as a collection, and having it redraw them."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.locations import private_folder
from upkin.hosts import geeqie
from upkin.hosts.application import Application
from upkin.hosts.gallery import Gallery
from upkin.hosts.installation import own_folder
from upkin.hosts.places import data_beside, flatpak_config, flatpak_of, xdg_config

# A collection has no way to escape a quote, and holds UTF-8 only.
_UNLISTABLE = re.compile('["\n\ud800-\udfff]')


def _places() -> list[Path]:
    return [xdg_config() / "geeqie", flatpak_config("org.geeqie.Geeqie") / "geeqie"]


class Geeqie(Gallery):
    application = Application("geeqie", "Geeqie", _places, "geeqierc.xml")
    shows_photos = True

    @property
    def private_folder(self) -> Path:
        return data_beside(self.config.parent) / "geeqie" / "metadata"

    def private_file(self, photo: Path) -> Path:
        """Where Geeqie, as it comes, saves edits. If this exists, it reads no other XMP."""
        return self.private_folder / f"{photo.relative_to(photo.anchor)}.gq.xmp"

    def selected_photo(self, path: Path) -> Path:
        return path.readlink() if path.parent.parent == own_folder(self.name) / "links" else path

    def show_photos(self, title: str, paths: Sequence[Path]) -> None:
        geeqie.remote.Remote(flatpak_of(self.config)).open(write_collection(title, paths))

    def redraw(self, selection: Sequence[Path]) -> None:
        if self.application.running(self.config):
            geeqie.remote.Remote(flatpak_of(self.config)).redraw(selection)


def write_collection(title: str, paths: Sequence[Path]) -> Path:
    """The collection file, whose name Geeqie shows. It replaces the one before."""
    folder = private_folder("hosts", "geeqie")
    for earlier in folder.glob("*.gqv"):
        earlier.unlink(missing_ok=True)
    lines = ["#Geeqie collection", *(f'"{_listable(path)}"' for path in paths), "#end", ""]
    collection = folder / f"{_UNLISTABLE.sub('_', title)[:60]}.gqv"
    write_atomically(collection, os.fsencode("\n".join(lines)), mode=0o600)
    return collection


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
