"""Comparing folders with the index: what is unchanged, what needs another look, what is gone."""

import contextlib
import hashlib
import marshal
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from upkin.core.settings import Settings
from upkin.hosts.gallery import HostRecord
from upkin.library.photo import inode_of
from upkin.library.photos import Known
from upkin.library.storage import Storage
from upkin.photos.paths import is_file_as_spelled
from upkin.photos.walk import Excludes, Listing, list_folder, walk
from upkin.sync.views import Views

_FACTS = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


@dataclass
class Findings:
    listing: Listing
    unread: list[str] = field(default_factory=list)
    """The names of files that are new, changed or back, or were analysed by other versions."""
    to_sync: list[int] = field(default_factory=list)
    """Photos whose sidecar, host record, group or settings have changed."""
    unchanged: dict[str, Known] = field(default_factory=dict)
    statuses: dict[str, int] | None = None
    """In place of `unchanged` for a quiet folder, which is just as it was: a count by status."""


class Survey:
    def __init__(
        self,
        library: Storage,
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
        self._photos, self._quiet = library.index.photos, library.index.quiet_folders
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

    def unchanged(self, findings: Findings) -> dict[str, Known]:
        """The photos that have nothing new, by name."""
        if not findings.statuses:
            return findings.unchanged
        indexed = self._photos.in_folder(findings.listing.folder, self._versions)
        return {name: indexed[name] for name in sorted(findings.listing.photos) if name in indexed}

    def _compare(self, root: Path, listing: Listing) -> Findings:
        if listing.leftovers and not self._dry_run:
            with self._library.index.transaction():  # so that no other command is writing one
                for leftover in listing.leftovers:
                    with contextlib.suppress(OSError):
                        os.unlink(leftover)
        folder, findings = listing.folder, Findings(listing)
        if not listing.photos:
            self._note_gone(root, folder, self._photos.in_folder(folder, ()).items())
            return findings
        policy = self._views.policy(folder, self._settings.xmp, self._settings.scene_tags)
        fingerprint = self._fingerprint(listing, policy)
        if statuses := self._quiet.statuses(folder, fingerprint):
            return Findings(listing, statuses=statuses)

        moment, indexed = self._quiet.moment(), self._photos.in_folder(folder, self._versions)
        # What was synced with sidecars on is in sync for a scan that writes none, too.
        policies = policy, self._views.policy(folder, True, self._settings.scene_tags)
        stamps = self._views.stamps(listing)
        for name, stat in sorted(listing.photos.items()):
            known = indexed.pop(name, None)
            if not known or known.mtime != stat.st_mtime_ns or known.size != stat.st_size:
                findings.unread.append(name)
                continue
            stamp = known.stamp or ""
            in_sync = stamp[:8] in policies and stamp[8:] == stamps.get(name, "")
            in_sync |= known.status == "error"
            if known.inode and not stat.st_ino:  # a listing has none on Windows
                with contextlib.suppress(OSError):
                    stat = os.stat(os.path.join(folder, name))
            other_inode = stat.st_ino and known.inode != inode_of(stat)
            if other_inode and (not in_sync or self._photos.has_file(stat)):
                findings.unread.append(name)  # It may have swapped names with its like.
            elif in_sync:
                findings.unchanged[name] = known
            else:
                findings.to_sync.append(known.id)
        self._note_gone(root, folder, indexed.items())
        if len(findings.unchanged) == len(listing.photos):
            self._quiet.add(folder, fingerprint, len(listing.photos), moment)
        return findings

    def _fingerprint(self, listing: Listing, policy: str) -> bytes:
        records = [host.records(listing.folder) for host in self._views.hosts]
        facts = (
            (policy, sorted(self._versions), ascii([_sorted(each) for each in records if each])),
            (list(listing.photos), list(map(_FACTS, listing.photos.values()))),
            (list(listing.sidecars), list(map(_FACTS, listing.sidecars.values()))),
        )
        # The fastest way to bytes. Its format 2 does not depend on which objects are shared.
        return hashlib.sha256(marshal.dumps(facts, 2)).digest()[:16]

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


def _sorted(records: Mapping[str, HostRecord]) -> list[object]:
    """The order of a set differs from one process to the next."""
    return [
        (name, *record._replace(tags=frozenset()), sorted(record.tags))
        for name, record in sorted(records.items())
    ]
