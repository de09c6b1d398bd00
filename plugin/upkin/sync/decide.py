"""Carrying out what the user decides while looking at a photo."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

from upkin import linking
from upkin.core.errors import UpkinError
from upkin.core.orientation import Orientation
from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.library.history import Step
from upkin.library.library import Library
from upkin.library.photo import IndexedPhoto
from upkin.sync.embed import heading_for as heading_for
from upkin.sync.rules import Ask, Show
from upkin.sync.syncer import Syncer


class Outcome(NamedTuple):
    record: Record
    twins: list[int]
    """The identical files, which may stand differently now: decisions go by content."""


class Decider:
    """The hosts hear of what waits for them when the `with` block ends."""

    def __init__(self, library: Library, settings: Settings) -> None:
        self.library = library
        self._photos = library.index.photos
        self._syncer = Syncer(library, settings, deciding=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._syncer.notify_hosts()

    def decide(self, photo: IndexedPhoto, choice: Ask | Orientation) -> Outcome:
        """Grant a request, or make the photo show in an orientation.

        An orientation is absolute, so the photo ends up as the user saw it, even if the choice is
        sent twice or the gallery has turned the photo meanwhile.
        """
        assert photo.analysis
        [record] = self.decide_all([(photo, choice)])
        if not record:
            raise UpkinError("The file has changed or is out of reach. Scan its folder again.")
        same = self._photos.with_content(photo.analysis.content)
        return Outcome(record, [twin.id for twin in same if twin.usable and twin.id != photo.id])

    def decide_all(
        self, choices: Iterable[tuple[IndexedPhoto, Ask | Orientation]]
    ) -> Iterator[Record | None]:
        """`decide` for each, at a fraction of the cost. None is a file that is out of reach."""
        requests = (
            (photo.id, Show(choice) if isinstance(choice, Orientation) else choice)
            for photo, choice in choices
        )
        with self._syncing_the_touched():
            yield from (task.record for task in self._syncer.sync_all(requests))

    def separate(self, group: int, photo: int | None) -> tuple[list[Step], list[Record]]:
        """Take a photo out of a group, or break the group up, and correct the members' tags."""
        with self._syncing_the_touched() as records:
            steps = linking.groups.separate(self.library, group, None if photo is None else [photo])
        return steps, records

    def rejoin(self, steps: list[Step]) -> list[Record]:
        with self._syncing_the_touched() as records:
            linking.groups.take_back(self.library, steps)
        self.library.journal.history.mark(steps, "undone")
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
