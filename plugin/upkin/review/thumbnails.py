"""Thumbnails, made in worker processes and kept in a bounded folder that only its owner reads."""

import contextlib
import os
import tempfile
import threading
from pathlib import Path

from upkin.core.errors import PhotoError, UnreachableError
from upkin.core.orientation import Orientation
from upkin.core.workers import Workers
from upkin.library.index import Index
from upkin.library.photo import IndexedPhoto
from upkin.photos.thumbnail import ThumbnailJob, make_thumbnail

SHORT_SIDES = {"small": 360, "large": 1200}
CACHE_BYTES = 256 * 2**20
_SLACK = 0.1
"""The share of the cache that is cleared at a time, so that its folder is seldom listed."""


class Thumbnails:
    def __init__(self, workers: Workers, cache_bytes: int = CACHE_BYTES) -> None:
        self._workers = workers
        self._cache_bytes = cache_bytes
        self._room = 0
        self._counting = threading.Lock()

    def of(self, index: Index, photo: IndexedPhoto, shown: Orientation, size: str) -> bytes:
        """A JPEG of the picture that was indexed, never of what has taken its place since."""
        assert photo.analysis
        name = f"{photo.analysis.content.hex()}-{shown.value}-{SHORT_SIDES[size]}.jpg"
        path = index.derived / "thumbnails" / name
        with contextlib.suppress(OSError):
            if jpeg := path.read_bytes():  # a power cut may leave an empty file
                os.utime(path)
                return jpeg
        jpeg = self.make(photo.path, shown, size) if photo.matches_file() else b""
        if not photo.matches_file():
            raise UnreachableError("the file has changed or is out of reach")
        with contextlib.suppress(OSError):  # on a full disk the page is slower, no worse
            self._keep(path, jpeg)
        return jpeg

    def make(self, path: Path, shown: Orientation | None, size: str) -> bytes:
        job = ThumbnailJob(path, shown, SHORT_SIDES[size])
        ((_, result),) = self._workers.map(make_thumbnail, [job])
        if isinstance(result, PhotoError):
            raise result
        return result

    def _keep(self, path: Path, jpeg: bytes) -> None:
        for folder in (path.parent.parent, path.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        with self._counting:
            if self._room < len(jpeg):
                self._room = self._cache_bytes - self._prune(path.parent)
            self._room -= len(jpeg)
        descriptor, temporary = tempfile.mkstemp(dir=path.parent)
        with open(descriptor, "wb") as file:
            file.write(jpeg)
        os.replace(temporary, path)

    def _prune(self, folder: Path) -> int:
        """Remove those that were used longest ago, and return the size of the rest."""
        files = []
        for path in folder.iterdir():
            with contextlib.suppress(FileNotFoundError):
                stat = path.stat()
                files.append((stat.st_mtime_ns, stat.st_size, path))
        total = sum(size for _, size, _ in files)
        for _, size, path in sorted(files):
            if total <= self._cache_bytes * (1 - _SLACK):
                break
            path.unlink(missing_ok=True)
            total -= size
        return total
