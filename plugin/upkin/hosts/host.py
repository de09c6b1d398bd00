"""The one interface between Upkin and a gallery.

An adapter declares what the gallery needs. `hosts.installer` and `hosts.diagnosis` do the writing,
backing up, restoring and checking. Every scan imports every adapter, so one imports anything slow
(XML, psutil, subprocess) inside the method that needs it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from upkin.core.manifest import Manifest
from upkin.hosts.installation import Edit, Installation
from upkin.hosts.records import Catalogue


@dataclass(frozen=True)
class Finding:
    """One line of `upkin doctor`. Only a `fault` makes it fail."""

    level: Literal["ok", "note", "fault"]
    text: str
    remedy: str = ""


class Host(ABC):
    name: ClassVar[str]
    """As in `upkin install NAME` and the manifest's hooks. Also the name of its process."""
    title: ClassVar[str]
    events: ClassVar[frozenset[str]] = frozenset({"watch"})
    """The hooks that the manifest may ask of it."""
    shows_matches: ClassVar[bool] = False
    """Whether it has `show_matches`. If not, the review page shows them."""

    @abstractmethod
    def config_places(self) -> list[Path]:
        """Where it may keep its configuration on this system, the usual place first."""

    @abstractmethod
    def settings_file(self, config: Path) -> Path:
        """Its main settings file, which shows that a place is in use."""

    def config_of_process(self, arguments: Sequence[str]) -> Path | None:
        """The configuration folder that a running host's command line names, if it names one."""
        return None

    def default_folders(self, config: Path) -> list[Path]:
        """The photo folders to set up when the user names none."""
        return []

    def folders(self, installation: Installation) -> Sequence[Path]:
        """The photo folders that are set up for it at this moment."""
        return installation.folders

    @abstractmethod
    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        """The files, wholly ours, that put the manifest's actions and hooks into the host."""

    @abstractmethod
    def edits(self, installation: Installation, manifest: Manifest) -> list[Edit]:
        """The values that the host's own settings files must hold."""

    @abstractmethod
    def read_setting(self, path: Path, text: str, key: str) -> str | None:
        """The key's value in `text`, the contents of `path`. A missing file has the text ""."""

    @abstractmethod
    def write_setting(self, path: Path, text: str, key: str, value: str | None) -> str:
        """`text` with the key set, or removed for None, and all else as it was."""

    def before_editing(self, installation: Installation) -> list[str]:
        """Its settings are about to change. Raises UpkinError if that would do harm."""
        return []

    def install(self, installation: Installation, manifest: Manifest) -> list[str]:
        """Whatever files and edits cannot express. Returns a line for each change or advice."""
        return []

    def uninstall(self, installation: Installation) -> list[str]:
        """Take `install` back. The host is not running."""
        return []

    def diagnose(self, installation: Installation) -> list[Finding]:
        """Findings beyond its files and edits."""
        return []

    def catalogue(self, installation: Installation | None) -> Catalogue | None:
        """None if Upkin is not installed into it and it has no database at its usual places."""
        return None

    def changing_sidecar(self, photo: Path) -> AbstractContextManager[None]:
        """What a host that follows sidecars needs before and after we change one.

        Entering raises SidecarChangedError if it had to write the sidecar itself, and SidecarError
        if a change would cost the user something.
        """
        return nullcontext()

    def catch_up(self) -> None:
        """Do what had to wait for the host to close. Called often, so quick when idle."""
        return

    def selected_photo(self, path: Path) -> Path:
        """The photo behind a path that its menu handed over."""
        return path

    def show_matches(self, installation: Installation, paths: Sequence[Path]) -> None:
        """Show these photos in this order."""
        raise NotImplementedError

    def redraw(self, installation: Installation, selection: Sequence[Path]) -> None:
        """A menu entry may have turned these photos. For a host that would not notice."""
        return

    def report_failure(self, message: str) -> None:
        from upkin.hosts.notify import notify

        notify(message)

    def find_config(self) -> Path:
        """The place that it used last, or else the usual one."""
        places = self.config_places()
        used = [place for place in places if self.settings_file(place).exists()]
        return max(used, key=lambda p: self.settings_file(p).stat().st_mtime, default=places[0])
