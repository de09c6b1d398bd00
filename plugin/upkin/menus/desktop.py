"""The menus of Geeqie, digiKam and the file managers, which run a command and have no terminal."""

import contextlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from upkin import Library, Record, UpkinError
from upkin.core.locations import private_folder
from upkin.core.manifest import Action, load_manifest
from upkin.hosts.gallery import Gallery
from upkin.hosts.notify import notify
from upkin.hosts.registry import GALLERIES, gallery_named
from upkin.library.history import coming_from
from upkin.menus.actions import Menu, Row, perform
from upkin.photos.paths import all_canonical

_SOONEST, _LATEST = 1, 120
"""Seconds within which choosing an entry again is a yes, and no double click."""
_IN_A_SIDECAR = (
    "That is in a sidecar, which galleries read. To have it show here too, open Upkin and write "
    "the turns into the files."
)


def run_action(host: str, action_id: str, selection: Sequence[Path]) -> list[str]:
    """Tells the user, and returns, whatever the result will not say for itself."""
    try:
        actions = load_manifest().actions_in(host)
        if not (action := next((each for each in actions if each.id == action_id), None)):
            raise UpkinError(f"This menu entry is out of date. Run `upkin install {host}` again.")
        menu = _DesktopMenu(host, action, selection)
        with coming_from(host), Library() as library:
            perform(library, menu, action.command, menu.photos)
    except (UpkinError, OSError) as error:
        notify(str(error))
        raise
    return menu.told


class _DesktopMenu(Menu):
    def __init__(self, host: str, action: Action, selection: Sequence[Path]) -> None:
        # A file manager is no gallery: it shows neither a list nor a turn in a sidecar.
        known = host in {kind.application.name for kind in GALLERIES}
        self._gallery: Gallery | None = gallery_named(host) if known else None
        self._host, self._action = host, action
        self._selection = [path.absolute() for path in selection]
        real = (
            map(self._gallery.selected_photo, self._selection) if self._gallery else self._selection
        )
        self.photos = all_canonical(real)
        self.lists_photos = bool(self._gallery and self._gallery.shows_photos)
        self.told: list[str] = []

    def tell(self, message: str, *, obvious: bool = False) -> None:
        if not self._gallery and self._action.command == "apply" and message.startswith("Turned"):
            message = f"{message} {_IN_A_SIDECAR}"
        if not (obvious and self._gallery):
            notify(message)
            self.told.append(message)

    def confirmed(self, question: str, plan: str) -> bool:
        """There is no dialog that every desktop has, so the answer is the same entry once more."""
        asked = private_folder("hosts", self._host) / "question"
        with contextlib.suppress(FileNotFoundError):
            if (
                _SOONEST < time.time() - asked.stat().st_mtime < _LATEST
                and asked.read_text() == plan
            ):
                asked.unlink()
                return True
        asked.write_text(plan)
        self.tell(f'{question} To go ahead, choose "{self._action.label}" once more.')
        return False

    def show(self, photo: Path, title: str, rows: Sequence[Row]) -> None:
        assert self._gallery
        paths = [row.path for row in rows]
        self._gallery.show_photos(title, paths if photo in paths else [photo, *paths])

    def change(
        self, photos: Sequence[Path], how: Callable[[Sequence[Path]], list[Record]]
    ) -> list[Record]:
        records = how(photos)
        if self._gallery and any("turn" in record.changed for record in records):
            self._gallery.redraw(self._selection)
        return records

    def add(self, paths: Sequence[Path]) -> str:
        return self._gallery.to_see_new_files if self._gallery else ""
