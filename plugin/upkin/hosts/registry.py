"""The galleries that Upkin talks to."""

from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.manifest import load_manifest
from upkin.hosts.darktable.gallery import Darktable
from upkin.hosts.digikam.gallery import Digikam
from upkin.hosts.gallery import Gallery
from upkin.hosts.geeqie.gallery import Geeqie
from upkin.hosts.installation import load_installation

GALLERIES: tuple[type[Gallery], ...] = (Darktable, Digikam, Geeqie)
"""Where two have the same photo, the earlier one wins."""


def gallery_named(name: str) -> Gallery:
    for kind in GALLERIES:
        if kind.application.name == name.lower():
            return kind(load_installation(kind.application.name))
    names = ", ".join(kind.application.name for kind in GALLERIES)
    raise UpkinError(f"There is no gallery called {name!r}. Choose one of {names}.")


def galleries() -> list[Gallery]:
    """Those that are set up, or that have a database at its usual place."""
    every = (gallery_named(kind.application.name) for kind in GALLERIES)
    return [each for each in every if each.installed or any(map(Path.exists, each.files()))]


def watched() -> list[Gallery]:
    """The installed galleries that have no import hook of their own, and so need our watcher."""
    hooks = load_manifest().hooks
    return [each for each in galleries() if each.installed and "watch" in hooks.get(each.name, ())]


def watched_folders() -> list[Path]:
    return sorted({folder for gallery in watched() for folder in gallery.folders})
