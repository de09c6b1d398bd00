"""Setting a gallery up: what it needs. `upkin.setup` writes, backs up, restores and checks it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

from upkin.core.manifest import Manifest
from upkin.hosts.application import Application
from upkin.hosts.installation import Edit, Installation


@dataclass(frozen=True)
class Finding:
    """One line of `upkin doctor`. Only a `fault` makes it fail."""

    level: Literal["ok", "note", "fault"]
    text: str
    remedy: str = ""


class Setup(ABC):
    application: ClassVar[Application]
    events: ClassVar[frozenset[str]] = frozenset({"watch"})
    """The hooks that the manifest may ask of it."""
    upgrades_while_open: ClassVar[bool] = False

    def __init__(self) -> None:
        self.name, self.title = self.application.name, self.application.title

    def default_folders(self) -> list[Path]:
        """The photo folders to set up when the user names none."""
        return []

    @abstractmethod
    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        """The files, wholly ours, that put the manifest's actions and hooks into the gallery."""

    def edits(self, installation: Installation) -> list[Edit]:
        """The values that its own settings files must hold."""
        return []

    def read_setting(self, text: str, key: str) -> str | None:
        """The key's value in a settings file. A missing file has the text ""."""
        raise NotImplementedError

    def write_setting(self, text: str, key: str, value: str | None) -> str:
        """`text` with the key set, or removed for None, and all else as it was."""
        raise NotImplementedError

    def lasting_edits(self, installation: Installation) -> list[Edit]:
        """Those of its edits that are never taken back, as that would hide the user's work."""
        return []

    def before_editing(self, installation: Installation) -> list[str]:
        """Its settings are about to change. Raises UpkinError if that would do harm."""
        return []

    def install(self, installation: Installation, manifest: Manifest) -> list[str]:
        """Whatever files and edits cannot express. Returns a line for each change or advice."""
        return []

    def uninstall(self, installation: Installation) -> list[str]:
        """Take `install` back. The gallery is not running."""
        return []

    def diagnose(self, installation: Installation) -> list[Finding]:
        """Findings beyond its files and edits."""
        return []


def users_own(installation: Installation, key: str, value: str | None) -> str | None:
    """What a setting that has this value would be without our edit."""
    return next((e.before for e in installation.edits if (e.key, e.value) == (key, value)), value)


def backup_of(path: Path) -> Path:
    """Where a settings file is kept as it was before our first edit."""
    return path.with_name(f"{path.name}.upkin-backup")
