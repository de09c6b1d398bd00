"""The ratings, keywords and dates of indexed photos, for showing. The index does not hold them."""

import contextlib
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from upkin.core.errors import PhotoError
from upkin.core.manifest import load_manifest
from upkin.core.workers import Workers
from upkin.hosts.galleries import Galleries
from upkin.library.photo import IndexedPhoto
from upkin.linking.files import content_of
from upkin.metadata.annotating import annotations_in, annotations_of_file, users_part
from upkin.metadata.annotations import Annotations
from upkin.metadata.sidecar import MAX_SIDECAR_BYTES
from upkin.metadata.sidecar_names import find_sidecar

_REMEMBERED = 5000


class AnnotationReader:
    """Photo files are read in the background, and remembered by content."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._thread = ThreadPoolExecutor(1)
        self._in_files: dict[bytes, Future[Annotations]] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def read(
        self, photos: Sequence[IndexedPhoto], patience: float | None
    ) -> tuple[dict[int, Annotations], bool]:
        reading = {photo.id: self._in_file(photo) for photo in photos}
        done = wait(reading.values(), patience).done
        galleries = Galleries.load()
        held = galleries.held([photo.path for photo in photos])
        found = {}
        for photo in photos:
            path, future = photo.path, reading[photo.id]
            notes = future.result() if future in done else Annotations()
            for sidecar in filter(None, (find_sidecar(path).read, galleries.private_sidecar(path))):
                notes = _read_sidecar(sidecar).over(notes)
            found[photo.id] = held[path].annotations.over(notes) if path in held else notes
        return found, done.issuperset(reading.values())

    def _in_file(self, photo: IndexedPhoto) -> Future[Annotations]:
        with self._lock:
            if (content := content_of(photo)) not in self._in_files:
                if len(self._in_files) >= _REMEMBERED:
                    del self._in_files[next(iter(self._in_files))]
                self._in_files[content] = self._thread.submit(self._ask_worker, photo.path)
            return self._in_files[content]

    def _ask_worker(self, path: Path) -> Annotations:
        ((_, result),) = self._workers.map(_read_file, [path])
        return Annotations() if isinstance(result, PhotoError) else result


def _read_file(path: Path) -> Annotations:
    with contextlib.suppress(OSError, ValueError):
        return annotations_of_file(path, load_manifest().tags.root)[0]
    return Annotations()


def _read_sidecar(path: Path) -> Annotations:
    with contextlib.suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= MAX_SIDECAR_BYTES:
            return annotations_in(users_part(path.read_bytes(), load_manifest().tags.root))
    return Annotations()
