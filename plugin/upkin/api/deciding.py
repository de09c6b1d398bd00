"""The user's word on photos that they are looking at. No folder is looked through for it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from upkin import sync
from upkin.api.base import AnyProgress, Base, as_progress, operation
from upkin.api.browsing import PhotoInfo
from upkin.core.orientation import Orientation
from upkin.core.progress import Record
from upkin.library.photo import IndexedPhoto
from upkin.library.shortlists import PhotoList
from upkin.library.storage import Storage, open_storage

_AT_ONCE = 50
_CHANGED = "the file has changed or is out of reach; scan its folder again"

_Choice = tuple[IndexedPhoto, "sync.rules.Ask | Orientation"]


class Deciding(Base):
    @operation
    def show(self, choices: Iterable[tuple[PhotoInfo, Orientation]]) -> list[Record]:
        """Make each photo, and the identical files that lie as it does, show in an orientation.

        The suggested one accepts the suggestion, and the present one dismisses it.
        """
        return self._decide_with_twins([(photo.indexed, wanted) for photo, wanted in choices])

    @operation
    def reopen(self, photo: PhotoInfo) -> list[Record]:
        """Take back what was decided about a photo's turn, so that the suggestion stands again."""
        # An orientation that the user set elsewhere stays, but no longer counts as a decision.
        ask = sync.rules.Ask.RESET if photo.decided == "turned" else sync.rules.Ask.REOPEN
        return self._decide_with_twins([(photo.indexed, ask)])

    @operation
    def accept_confident(self, *, progress: AnyProgress = None) -> list[Record]:
        """Make every confident turn in the library."""
        heard, records = as_progress(progress), []
        with open_storage() as library, sync.decide.Decider(library, self.settings()) as decider:
            ids = PhotoList(library.index, "confident").ids()
            heard.stage("Turning", len(ids))
            for start in range(0, len(ids), _AT_ONCE):
                photos = list(map(library.index.photos.get, ids[start : start + _AT_ONCE]))
                records += _decide(decider, [(photo, sync.rules.Ask.APPLY) for photo in photos])
                heard.advance(len(photos))
        return records

    @operation
    def separate(self, group: int, photo: PhotoInfo | None = None) -> list[Record]:
        """Say "not the same": take a photo out of a group, or else break the group up."""
        with open_storage() as library, sync.decide.Decider(library, self.settings()) as decider:
            return decider.separate(group, photo.id if photo else None)

    def _decide_with_twins(self, choices: Sequence[_Choice]) -> list[Record]:
        with open_storage() as library, sync.decide.Decider(library, self.settings()) as decider:
            twins = {
                twin.id: (twin, choice)
                for photo, choice in choices
                for twin in _lying_alike(library, photo)
            }
            for photo, _ in choices:
                twins.pop(photo.id, None)
            return _decide(decider, [*choices, *twins.values()])


def _lying_alike(library: Storage, photo: IndexedPhoto) -> list[IndexedPhoto]:
    assert photo.analysis
    shown = sync.embed.heading_for(library, photo)
    same = library.index.photos.with_content(photo.analysis.content)
    return [
        twin
        for twin in same
        if twin.matches_file() and sync.embed.heading_for(library, twin) == shown
    ]


def _decide(decider: sync.decide.Decider, choices: Sequence[_Choice]) -> list[Record]:
    records = list(decider.decide_all(choices))
    return [
        record or Record.of_error(photo.path, _CHANGED)
        for (photo, _), record in zip(choices, records, strict=True)
    ]
