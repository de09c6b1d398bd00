"""Carrying out what the user decides while looking at a photo."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from upkin import linking
from upkin.core.orientation import Orientation
from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.library.photo import IndexedPhoto
from upkin.library.storage import Storage
from upkin.sync.rules import Ask, Show
from upkin.sync.syncer import Syncer


class Decider:
    """The hosts hear of what waits for them when the `with` block ends."""

    def __init__(self, library: Storage, settings: Settings) -> None:
        self.library = library
        self._photos = library.index.photos
        self._syncer = Syncer(library, settings, deciding=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._syncer.notify_hosts()

    def decide_all(
        self, choices: Iterable[tuple[IndexedPhoto, Ask | Orientation]]
    ) -> Iterator[Record | None]:
        """Grant each request, or make the photo show in an orientation. None is out of reach.

        An orientation is absolute, so the photo ends up as the user saw it, even if the choice is
        sent twice or the gallery has turned the photo meanwhile.
        """
        requests = (
            (photo.id, Show(choice) if isinstance(choice, Orientation) else choice)
            for photo, choice in choices
        )
        with self._syncing_the_touched():
            yield from (task.record for task in self._syncer.sync_all(requests))

    def separate(self, group: int, photo: int | None) -> list[Record]:
        """Take a photo out of a group, or break the group up, and correct the members' tags."""
        with self._syncing_the_touched() as records:
            linking.groups.separate(self.library, group, None if photo is None else [photo])
        return records

    def keep(self, photo: IndexedPhoto, compare: "linking.groups.Compare") -> list[Record]:
        """Make a photo the keeper of its copy group, and correct the members' tags."""
        with self._syncing_the_touched() as records, self.library.journal.history.run("keep"):
            linking.groups.choose_keeper(self.library, photo, compare)
        return records

    @contextmanager
    def _syncing_the_touched(self) -> Iterator[list[Record]]:
        """Only what the block touches: the rest is for the scan or watcher that touched it."""
        anothers = set(self._photos.touched())
        records: list[Record] = []
        try:
            yield records
        finally:
            touched = ((photo, None) for photo in self._photos.touched() if photo not in anothers)
            tasks = self._syncer.sync_all(touched, in_scope=False)
            records.extend(task.record for task in tasks if task.record)
