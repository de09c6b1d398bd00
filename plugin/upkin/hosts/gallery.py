"""Talking to a gallery: what it shows for a photo, and telling it of changes."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from upkin.core.orientation import Orientation
from upkin.hosts.application import Application
from upkin.hosts.installation import Installation, is_under
from upkin.library.photo import Change


class HostRecord(NamedTuple):
    """One photo in a gallery's own database."""

    key: int
    """The gallery's id for it. A photo that is removed and imported again gets another."""
    orientation: Orientation | None
    """The absolute orientation that the gallery has on record; None for "as the file says"."""
    tags: frozenset[str]
    """Its tags under Upkin's root, or under a root that an earlier manifest had."""
    given: Orientation | None = None
    """In a gallery that `follows`: the orientation that it last got from Upkin."""
    annotated: bool = False
    """Whether it has a rating beyond the import's, a label, a keyword or a caption there."""
    edited: bool = False
    """Whether it has been developed there, or has versions."""
    cropped: bool = False
    """Whether it has a crop there that would not turn with it."""


class Delivery(NamedTuple):
    path: Path
    change: Change
    embedded: Orientation
    """The orientation that the file itself declares."""


class Gallery:
    """As it stands, one without a database, which shows what the sidecars say.

    Paths are canonical, whatever the gallery calls them. Every scan imports every gallery.
    """

    application: ClassVar[Application]
    owns_photos: ClassVar[bool] = False
    """True if it takes changes itself and its photos must get no sidecar from us."""

    def __init__(self, installation: Installation | None) -> None:
        self.name, self.title = self.application.name, self.application.title
        self.installation, self.installed = installation, installation is not None
        self.config = installation.config if installation else self.application.find_config()
        self.settings_file = self.config / self.application.settings_name

    @property
    def folders(self) -> Sequence[Path]:
        """The photo folders that are set up for it at this moment."""
        return self.installation.folders if self.installation else ()

    def covers(self, folder: str) -> bool:
        return is_under(folder, self.folders)

    def files(self) -> list[Path]:
        """Its database's files: those whose change may change `records`."""
        return []

    def records(self, folder: str, name: str | None = None) -> dict[str, HostRecord]:
        """Its photos directly in `folder` by file name, or just the one named.

        Every call answers for this moment: an outdated answer would pass for the user's doing.
        Raises UpkinError if it has a database that cannot be read.
        """
        return {}

    def notify_pending(self) -> None:
        """Changes are waiting for this gallery, which owns their photos."""

    def follows(self, folder: str) -> bool:
        """Whether its records there are to repeat our tags and turns, by way of `deliver`."""
        return False

    def deliver(self, deliveries: Sequence[Delivery]) -> None:
        """Make all these changes or none. Raises GalleryBusyError if they have to wait."""
        raise NotImplementedError

    def rereads_sidecars(self, folder: str) -> bool:
        """Whether a changed sidecar there would cost it what only its database has."""
        return False

    def selected_photo(self, path: Path) -> Path:
        """The photo behind a path that its menu handed over."""
        return path

    to_see_new_files: ClassVar[str] = ""
    """What to tell the user, if it does not notice new photos by itself."""

    shows_photos: ClassVar[bool] = False
    """Whether it has `show_photos`. If not, the review page shows them."""

    def show_photos(self, title: str, paths: Sequence[Path]) -> None:
        """Show these photos in this order."""
        raise NotImplementedError

    def redraw(self, selection: Sequence[Path]) -> None:
        """A menu entry may have turned these photos. For a gallery that would not notice."""
