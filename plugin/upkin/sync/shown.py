"""How a photo is shown now. Workers load this, so it imports no host."""

from typing import NamedTuple

from upkin.core.orientation import Orientation
from upkin.library.journal import Turn


class OnRecord(NamedTuple):
    """The orientations that are on record for a photo outside its file."""

    filed: Orientation | None = None
    """In its sidecar, or in the host that owns it."""
    hosted: Orientation | None = None
    """In the database of a host that does not own it."""
    given: Orientation | None = None
    """The one that we last put into that database."""

    def shown(self, embedded: Orientation, turn: Turn | None = None) -> Orientation:
        """The host's record, else the sidecar's, else the file's."""
        filed = self.filed or embedded
        # A host's database gets a turn after the sidecar, so it only counts where it has news.
        if not self.hosted or self.hosted == (self.given or embedded):
            return filed
        lagging = (
            turn and filed == turn.after != self.given and self.hosted in (turn.before, turn.start)
        )
        return filed if lagging else self.hosted
