"""Giving darktable the changes that wait for it, and seeing that they were made."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from upkin.core.progress import Progress
from upkin.hosts.darktable import mailbox
from upkin.hosts.darktable.gallery import NAME, Darktable, orders_for
from upkin.hosts.darktable.holdings import DarktableHoldings
from upkin.hosts.darktable.mailbox import Conversation
from upkin.library.photo import Change
from upkin.sync.syncer import Syncer

_BATCH = 40
TURNS_AT_ONCE = 4
"""Turns are slow, and other commands wait while a batch is carried out."""


class HandOver:
    def __init__(self, syncer: Syncer, darktable: Darktable, conversation: Conversation) -> None:
        self._syncer = syncer
        self._index = syncer.library.index
        self._darktable = darktable
        self._conversation = conversation
        self._tried: dict[Path, Change] = {}
        """What stayed pending, as it does for a photo that is offline or not imported yet."""

    def run(self, progress: Progress) -> None:
        """Hand over all that is pending, until nothing new is."""
        self.run_errands()
        while waiting := self._waiting():
            self._tried |= waiting
            known = {path: change for path, change in waiting.items() if self._is_there(path)}
            if known:
                progress.stage("Updating photos", len(known))
            for batch in _batches(known):
                self.carry_out(batch)
                progress.advance(len(batch))

    def run_errands(self) -> None:
        """Values for keepers, and photos that were set aside or have come back."""
        mailbox.lower_flag()  # first, so that a change after this raises it again
        if self._conversation.asked("script"):  # not one that darktable loaded before an upgrade
            DarktableHoldings(self._darktable).run_errands(self._conversation.carry_out, _BATCH)

    def pending(self) -> dict[Path, Change]:
        return self._index.photos.pending(NAME)

    def _waiting(self) -> dict[Path, Change]:
        pending = self.pending()
        self._tried = {path: tried for path, tried in self._tried.items() if path in pending}
        return {path: change for path, change in pending.items() if change != self._tried.get(path)}

    def _is_there(self, path: Path) -> bool:
        return bool(self._darktable.versions(path)) and path.exists()

    def carry_out(self, paths: list[Path]) -> None:
        """Hand over what is pending for a few photos."""
        photos, sync = self._index.photos, self._syncer.sync
        # Look once more, so that a turn which the user has made meanwhile wins.
        ready = [photo for path in paths if (photo := photos.at(path)) and sync(photo.id)]
        try:
            # With the index locked, no other command judges a photo that is half changed.
            with self._index.transaction():
                orders = b"".join(
                    orders_for(versions, change)
                    for photo in ready
                    if (change := photos.change(photo.id))
                    and (versions := self._darktable.versions(photo.path))
                )
                if orders:
                    self._conversation.carry_out(orders)
        finally:
            for photo in ready:
                sync(photo.id)


def _batches(changes: Mapping[Path, Change]) -> Iterator[list[Path]]:
    batch: list[Path] = []
    weight = 0
    for path, change in changes.items():
        batch.append(path)
        weight += _BATCH // TURNS_AT_ONCE if change.turns else 1
        if weight >= _BATCH:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
