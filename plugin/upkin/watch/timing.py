"""How long the watcher waits for what."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    """In seconds."""

    settle: float = 1.0
    """A file is read once it has not changed for this long."""
    patience: float = 60.0
    """A file that ends early becomes an error once it has not changed for this long."""
    tick: float = 2.0
    """Between looks at the settings, the mounts and the files that are being waited for."""
    rescan: float = 120.0
    """The least time between rescans for lost events."""
    polled_rescan: float = 10.0
    """The same where there are no events, or a host's database has changed."""
    link: float = 30.0
    """During a backlog, between updates of the groups."""
    quiet: float = 60.0
    """A folder's photos are judged together once it has not changed for this long."""


class Rest:
    """Spaces a chore out so that it takes a fixed small share of a core, however large it is."""

    _SECONDS_PER_SECOND_OF_WORK = 400
    _LONGEST = 3600.0

    def __init__(self) -> None:
        self._ended = time.monotonic()
        self._work = 0.0

    def begin(self, work: float) -> None:
        """The chore has just used `work` seconds of processor time."""
        self._ended, self._work = time.monotonic(), work

    def is_over(self, at_least: float, haste: float = 1) -> bool:
        earned = min(self._work * self._SECONDS_PER_SECOND_OF_WORK / haste, self._LONGEST)
        return time.monotonic() - self._ended >= max(at_least, earned)
