"""Noticing changes without events, by the times of folders alone.

That finds new, renamed and deleted files for one `stat` a folder. A file that is rewritten in
place leaves its folder's time as it was, and is found by the next rescan.
"""

import contextlib
import os
from pathlib import Path

from upkin.photos.walk import Excludes
from upkin.watch.changes import Changes, Scope


class Polling:
    def __init__(self, root: Path, excludes: Excludes, changes: Changes) -> None:
        self._excludes, self._changes = excludes, changes
        self._times: dict[str, int] = {}
        self._learn(str(root))

    def poll(self) -> None:
        for folder, known in list(self._times.items()):
            try:
                changed = os.stat(folder).st_mtime_ns != known
            except OSError:
                del self._times[folder]
                self._changes.note(Scope.TREE, Path(folder))
                continue
            if changed:
                for fresh in self._learn(folder):
                    self._changes.note(Scope.FOLDER, Path(fresh))

    def _learn(self, folder: str) -> list[str]:
        """Note the time of a folder and of each unknown one below it, and return them all."""
        folders = [folder]
        for parent in folders:
            with contextlib.suppress(OSError):
                self._times[parent] = os.stat(parent).st_mtime_ns
                with os.scandir(parent) as entries:
                    folders += [
                        entry.path
                        for entry in entries
                        if entry.is_dir(follow_symlinks=False)
                        and entry.path not in self._times
                        and not self._excludes.match(parent, entry.name)
                    ]
        return folders
