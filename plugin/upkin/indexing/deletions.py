"""Noticing between scans that files have gone, and that they are back. It reads no photo."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from upkin.core.settings import Settings
from upkin.library.following import scanned_folders
from upkin.library.storage import Storage
from upkin.linking.regroup import regroup_around
from upkin.photos.paths import is_file_as_spelled
from upkin.photos.walk import has_entries
from upkin.sync.syncer import Syncer

_REGROUPED_AT_ONCE = 200
_COARSEST_CLOCK = 2.0
"""Seconds. On FAT, a folder that is younger than this can change again without a new time."""


class Deletions:
    """Only the folders whose time has changed since the last look are listed."""

    def __init__(self) -> None:
        self._times: dict[str, int] = {}
        self._gone: dict[str, set[Path]] = {}

    def look(
        self, library: Storage, settings: Settings, give_way: Callable[[], bool]
    ) -> list[Path]:
        """Mark what has gone. Returns those that it marked earlier and that are back.

        `give_way` is called after each folder that had to be listed, and may end the look.
        """
        roots = {root: has_entries(root) for root in scanned_folders(library.index)}
        back = []
        for folder in library.index.photos.folders():
            changed = _time_of(folder, roots)
            if changed is None or changed == self._times.get(folder):
                continue
            try:
                names = set(os.listdir(folder)) if changed else set()
            except OSError:
                continue
            known = library.index.photos.in_folder(folder, ())
            missed = {
                Path(folder, name): photo.id
                for name, photo in known.items()
                if photo.present and name not in names
            }
            gone = {path: photo for path, photo in missed.items() if not is_file_as_spelled(path)}
            mark_gone(library, settings, list(gone.values()))
            earlier = self._gone.pop(folder, set())
            back += (returned := [path for path in earlier if path.name in names])
            if away := earlier.difference(returned).union(gone):
                self._gone[folder] = away
            if abs(time.time() - changed / 1e9) > _COARSEST_CLOCK:
                self._times[folder] = changed
            if give_way():
                break
        return back


def mark_gone(library: Storage, settings: Settings, photos: Sequence[int]) -> None:
    """Take photos off the lists, and bring their groups and those photos' tags up to date."""
    index = library.index
    for start in range(0, len(photos), _REGROUPED_AT_ONCE):
        some = photos[start : start + _REGROUPED_AT_ONCE]
        with index.transaction():
            others = set(index.photos.touched())
            index.photos.mark_absent(some)
            regroup_around(library, [photo for photo in some if index.links.groups_of(photo)])
            touched = set(index.photos.touched()) - others
        syncer = Syncer(library, settings, deciding=True)
        for photo in sorted(touched):
            syncer.sync(photo, in_scope=False)
        syncer.notify_hosts()


def _time_of(folder: str, roots: dict[Path, bool]) -> int | None:
    """0 for a folder that has been deleted, and None for one that may only be out of reach."""
    try:
        return os.stat(folder).st_mtime_ns or 1
    except (FileNotFoundError, NotADirectoryError):
        above = [there for root, there in roots.items() if Path(folder).is_relative_to(root)]
        return 0 if all(above or [has_entries(Path(folder).parent)]) else None
    except OSError:
        return None
