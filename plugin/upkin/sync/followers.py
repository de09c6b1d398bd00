"""Repeating our tags and turns in the database of a gallery that does not own its photos."""

from collections.abc import Callable

from upkin.core.orientation import Orientation
from upkin.hosts.gallery import Delivery, Gallery
from upkin.library.index import Index
from upkin.library.journal import Turn
from upkin.library.photo import Change
from upkin.sync.views import View

_BATCH = 200
"""Photos to a transaction, during which the gallery waits."""


def change_for(
    view: View, tags: frozenset[str], turn: Turn | None, embedded: Orientation
) -> Change | None:
    """What the follower's record lacks of `tags` and of our turn. The user's own turn stays."""
    if not view.follower:
        return None
    record = view.follower[1]
    filed, hosted = view.orientation or embedded, record.orientation or embedded
    ours = {filed, record.given or embedded}
    if turn and record.given != turn.after:
        ours |= {turn.before, turn.start, turn.after}
    # The mark stays for as long as the record differs from the file by our doing.
    mark = filed if filed != embedded or (turn and turn.state != "undoing") else None
    turns = (
        bool(turn or record.given)
        and (hosted in ours or not record.orientation)
        and (hosted, record.given) != (filed, mark)
    )
    add, remove = tuple(sorted(tags - record.tags)), tuple(sorted(record.tags - tags))
    return Change(add, remove, turns, mark if turns else None) if add or remove or turns else None


def deliver(index: Index, gallery: Gallery, sync: Callable[[int], object]) -> None:
    """Make the changes that wait for a gallery. Raises UpkinError if they have to wait longer."""
    pending = [
        (index.photos.at(path), change)
        for path, change in index.photos.pending(gallery.name).items()
    ]
    waiting = [(photo, change) for photo, change in pending if photo and photo.matches_file()]
    for start in range(0, len(waiting), _BATCH):
        batch = waiting[start : start + _BATCH]
        for photo, change in batch:
            if change.turns:
                sync(photo.id)  # so that a turn which the user has made meanwhile wins
        # With the index locked, no other command judges a photo that is half changed.
        with index.transaction():
            gallery.deliver(
                [
                    Delivery(photo.path, latest, photo.analysis.embedded)
                    for photo, _ in batch
                    if photo.analysis and (latest := index.photos.change(photo.id))
                ]
            )
        for photo, _ in batch:
            sync(photo.id)
