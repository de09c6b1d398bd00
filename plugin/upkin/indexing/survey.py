"""Comparing folders with the index: what is unchanged, what needs another look, what is gone."""

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from upkin.core.settings import Settings
from upkin.library.library import Library
from upkin.library.photo import inode_of
from upkin.library.photos import Known
from upkin.photos.paths import is_file_as_spelled
from upkin.photos.walk import Excludes, Listing, list_folder, walk
from upkin.sync.views import Views


@dataclass
class Findings:
    listing: Listing
    unread: list[str] = field(default_factory=list)
    """The names of files that are new, changed or back, or were analysed by other versions."""
    to_sync: list[int] = field(default_factory=list)
    """Photos whose sidecar, host record, group or settings have changed."""
    unchanged: dict[str, Known] = field(default_factory=dict)


class Survey:
    def __init__(
        self,
        library: Library,
        settings: Settings,
        views: Views,
        versions: Collection[str],
        *,
        dry_run: bool,
    ) -> None:
        """Records with one of `versions` are up to date."""
        self.lost_folders: set[Path] = set()
        """The folders in which photos have been marked absent. The reader may empty it."""
        self._library, self._settings, self._views = library, settings, views
        self._dry_run = dry_run
        self._photos = library.index.photos
        self._versions = versions
        self._excludes = Excludes(settings.exclude)

    def tree(self, root: Path) -> Iterator[Findings]:
        """The findings for `root` and each folder below it. What is gone is marked absent."""
        unvisited = set(self._photos.folders_under(root))
        copies = self._photos.copies_outside(root)
        for listing in walk(root, self._excludes):
            unvisited.discard(listing.folder)
            # A photo must not stay tagged as a copy when it is the last file left.
            for photo, path in copies.get(listing.folder, {}).items():
                if not os.path.isfile(path):
                    self._photos.mark_absent([photo])
            yield self._compare(root, listing)
        for folder in unvisited:
            self._note_gone(root, folder, self._photos.in_folder(folder, ()).items())

    def folder(self, folder: Path) -> Findings:
        return self._compare(folder, list_folder(str(folder), self._excludes))

    def _compare(self, root: Path, listing: Listing) -> Findings:
        findings = Findings(listing)
        indexed = self._photos.in_folder(listing.folder, self._versions)
        if listing.photos:
            # What was synced with sidecars on is in sync for a scan that writes none, too.
            scene_tags, xmp = self._settings.scene_tags, self._settings.xmp
            policies = {self._views.policy(listing.folder, on, scene_tags) for on in (True, xmp)}
            stamps = self._views.stamps(listing)
            for name, stat in sorted(listing.photos.items()):
                known = indexed.pop(name, None)
                if not known or known.mtime != stat.st_mtime_ns or known.size != stat.st_size:
                    findings.unread.append(name)
                elif (
                    new_inode := stat.st_ino and known.inode != inode_of(stat)
                ) and self._photos.has_file(stat):
                    findings.unread.append(
                        name
                    )  # it has swapped names with one of its size and time
                elif known.status == "error" or (
                    (stamp := known.stamp)
                    and stamp[:8] in policies
                    and stamp[8:] == stamps.get(name, "")
                ):
                    findings.unchanged[name] = known
                elif new_inode:
                    findings.unread.append(name)
                else:
                    findings.to_sync.append(known.id)
        self._note_gone(root, listing.folder, indexed.items())
        if listing.leftovers and not self._dry_run:
            with self._library.index.transaction():  # so that no other command is writing one
                for leftover in listing.leftovers:
                    with contextlib.suppress(OSError):
                        os.unlink(leftover)
        return findings

    def _note_gone(self, root: Path, folder: str, unlisted: Iterable[tuple[str, Known]]) -> None:
        # Look again: another command may have indexed a file that came after our listing.
        missed = {known.id: Path(folder, name) for name, known in unlisted if known.present}
        gone = [
            photo
            for photo, path in missed.items()
            if not is_file_as_spelled(path) or self._excludes.hide(root, path)
        ]
        if gone:
            self._photos.mark_absent(gone)
            if not self._excludes.hide(root, Path(folder)):
                self.lost_folders.add(Path(folder))
