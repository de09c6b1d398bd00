"""Pictures for the screen, made in workers and kept in a bounded, private folder."""

from __future__ import annotations

import contextlib
import os
import tempfile
import threading
from functools import cached_property
from pathlib import Path

from upkin import sync
from upkin.api.base import AnyPath, Base, as_path, operation
from upkin.api.browsing import PhotoInfo
from upkin.core.errors import PhotoError, UnreachableError
from upkin.core.locations import state_folder
from upkin.core.orientation import Orientation
from upkin.library.index import DERIVED
from upkin.photos.thumbnail import ThumbnailJob, make_thumbnail

SHORT_SIDES = {"small": 360, "large": 1200, "full": 7000}
CACHE_BYTES = 256 * 2**20
_SLACK = 0.1
"""The share of the cache that is cleared at a time, so that its folder is seldom listed."""


class Thumbnails(Base):
    @operation
    def thumbnail(
        self, photo: PhotoInfo, size: str = "small", shown: Orientation | None = None
    ) -> bytes:
        """A JPEG of the picture that was indexed, never of what has taken its place since.

        `size` is `small`, `large`, or `full`, which is fine enough to compare files by.
        """
        indexed, shown = photo.indexed, shown or photo.shown
        assert indexed.analysis
        name = f"{indexed.analysis.content.hex()}-{shown.value}-{SHORT_SIDES[size]}.jpg"
        if jpeg := self._cache.get(name):
            return jpeg
        job = ThumbnailJob(indexed.path, shown, SHORT_SIDES[size], fine=size == "full")
        jpeg = self._make(job) if indexed.matches_file() else b""
        if not indexed.matches_file():
            raise UnreachableError("the file has changed or is out of reach")
        if not job.fine:
            with contextlib.suppress(OSError):  # on a full disk the page is slower, no worse
                self._cache.add(name, jpeg)
        return jpeg

    @operation
    def thumbnail_of_file(self, path: AnyPath) -> bytes:
        """A small JPEG of a file that need not be indexed. It is not kept."""
        shown = sync.views.Views.load().recorded_orientation(as_path(path))
        return self._make(ThumbnailJob(as_path(path), shown, SHORT_SIDES["small"]))

    @cached_property
    def _cache(self) -> _Cache:
        return _Cache(state_folder() / DERIVED / "thumbnails")

    def _make(self, job: ThumbnailJob) -> bytes:
        ((_, result),) = self._viewing_workers.map(make_thumbnail, [job])
        if isinstance(result, PhotoError):
            raise result
        return result


class _Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._room = 0
        self._counting = threading.Lock()

    def get(self, name: str) -> bytes:
        """Empty if it is not there, as a power cut may also leave it."""
        try:
            os.utime(self._folder / name)
            return (self._folder / name).read_bytes()
        except OSError:
            return b""

    def add(self, name: str, jpeg: bytes) -> None:
        for folder in (self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        with self._counting:
            if self._room < len(jpeg):
                self._room = CACHE_BYTES - self._prune()
            self._room -= len(jpeg)
        descriptor, temporary = tempfile.mkstemp(dir=self._folder)
        with open(descriptor, "wb") as file:
            file.write(jpeg)
        os.replace(temporary, self._folder / name)

    def _prune(self) -> int:
        """Remove those that were used longest ago, and return the size of the rest."""
        files = []
        for path in self._folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                stat = path.stat()
                files.append((stat.st_mtime_ns, stat.st_size, path))
        total = sum(size for _, size, _ in files)
        for _, size, path in sorted(files):
            if total <= CACHE_BYTES * (1 - _SLACK):
                break
            path.unlink(missing_ok=True)
            total -= size
        return total
