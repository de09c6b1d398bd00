"""What a scan needs to know of a host: which photos it has, and what it shows for them."""

from dataclasses import dataclass
from typing import Protocol

from upkin.core.orientation import Orientation


@dataclass(frozen=True)
class HostRecord:
    """One photo in a host's own database."""

    key: int
    """The host's id for it. A photo that is removed and imported again gets another."""
    orientation: Orientation | None
    """The absolute orientation that the host has on record; None for "as the file says"."""
    tags: frozenset[str]
    """Its tags under Upkin's root, or under a root that an earlier manifest had."""


class Catalogue(Protocol):
    """A read-only view of one host. Folders are canonical paths, whatever the host calls them."""

    name: str
    owns_photos: bool
    """True if the host takes changes itself and its photos must get no sidecar from us."""
    installed: bool

    def covers(self, folder: str) -> bool:
        """Whether `upkin install` set this folder, or one above it, up for the host."""

    def records(self, folder: str, name: str | None = None) -> dict[str, HostRecord]:
        """The host's photos directly in `folder` by file name, or just the one named.

        Every call answers for this moment: an outdated answer would pass for the user's doing.
        Raises UpkinError if the host has a database that cannot be read.
        """

    def files(self) -> list[str]:
        """The files whose change may change `records`."""

    def notify_pending(self) -> None:
        """Changes are waiting for this host, which owns their photos."""
