"""Work that goes on until it is stopped: following folders, and serving the review page."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from upkin import indexing, review, watch
from upkin.api.base import AnyPath, AnyPaths, Base, as_path, as_paths, operation
from upkin.core.progress import Progress
from upkin.core.settings import Settings
from upkin.library.history import coming_from
from upkin.library.storage import open_storage
from upkin.orientation.engines import ENGINES

if TYPE_CHECKING:
    from upkin.indexing.scan import Stages


class Following(Base):
    @operation
    def watch(
        self,
        folders: AnyPaths = (),
        *,
        progress: Progress | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        """Follow folders, or else those of the settings and the galleries, until `stop` is set."""
        with coming_from("watcher"):
            watch.run.watch(self, as_paths(folders), progress or Progress(), stop=stop)

    @operation
    def review(
        self, similar_to: AnyPath | None = None, *, copies_of: AnyPath | None = None
    ) -> None:
        """Open the review page in the browser. It ends some minutes after its last tab closes."""
        if copies_of:
            review.launch.open_review(copies_of=as_path(copies_of))
        else:
            review.launch.open_review(similar_to=as_path(similar_to) if similar_to else None)

    @contextmanager
    def stages(
        self, roots: AnyPaths = (), *, deciding: bool = False, settings: Settings | None = None
    ) -> Iterator[Stages]:
        """The steps of a scan, for the watcher and darktable, which take them a little at a time.

        What a better engine has analysed is kept. While the user is `deciding`, so is every
        verdict that they may have seen.
        """
        settings = settings or self.settings()
        engines = ENGINES if deciding else ENGINES[: ENGINES.index(settings.engine) + 1]
        with open_storage() as library:
            yield indexing.scan.Stages(
                library, settings, self._workers, engines, as_paths(roots), deciding=deciding
            )
