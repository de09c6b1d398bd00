"""Carrying out what the user decides while looking at a photo."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from upkin.core.errors import UpkinError
from upkin.core.orientation import Orientation
from upkin.core.progress import Record
from upkin.core.settings import Settings
from upkin.library.library import Library
from upkin.library.photo import IndexedPhoto
from upkin.linking import groups
from upkin.sync.rules import Ask, Request, TurnBy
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
        if isinstance(choice, Orientation):
            self._sync(photo, None)
            record = self._sync(photo, self._request_for(self._photos.get(photo.id), choice))
        else:
            record = self._sync(photo, choice)
        same = self._photos.with_content(photo.analysis.content)
        twins = [twin.id for twin in same if twin.usable and twin.id != photo.id]
        if twins:
            self._sync_others(set(twins).intersection(self._photos.touched()))
        return Outcome(record, twins)

    def separate(self, group: int, photo: int | None) -> tuple[list[groups.Parting], list[Record]]:
        """Take a photo out of a group, or break the group up, and correct the members' tags."""
        anothers = set(self._photos.touched())
        partings = groups.separate(self.library, group, None if photo is None else [photo])
        return partings, self._sync_others(set(self._photos.touched()) - anothers)

    def rejoin(self, partings: Collection[groups.Parting]) -> list[Record]:
        anothers = set(self._photos.touched())
        groups.rejoin(self.library, partings)
        return self._sync_others(set(self._photos.touched()) - anothers)

    def _sync_others(self, touched: Iterable[int]) -> list[Record]:
        """Only what a decision touched: the rest is for the scan or watcher that touched it."""
        records = [self._syncer.sync(photo, in_scope=False) for photo in sorted(touched)]
        return [record for record in records if record]

    def _sync(self, photo: IndexedPhoto, request: Request | None) -> Record:
        if record := self._syncer.sync(photo.id, request):
            return record
        raise UpkinError("The file has changed or is out of reach. Scan its folder again.")

    def _request_for(self, photo: IndexedPhoto, wanted: Orientation) -> Request | None:
        assert photo.analysis
        if photo.standing.decided:
            if not heading_for(self.library, photo).turn_to(wanted):
                return None
        elif photo.standing.turn and not wanted.turn_to(photo.analysis.upright):
            return Ask.ACCEPT
        return TurnBy(photo.shown.turn_to(wanted))


def heading_for(library: Library, photo: IndexedPhoto) -> Orientation:
    """How the photo is shown once its host has done what waits for it."""
    assert photo.analysis
    change = library.index.photos.change(photo.id) if photo.standing.pending else None
    if change and change.turns:
        return change.orientation or photo.analysis.embedded
    return photo.shown
