"""Geeqie's adapter."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from upkin.hosts.geeqie import settings
from upkin.hosts.host import Finding, Host
from upkin.hosts.installation import Edit, Installation
from upkin.hosts.places import flatpak_config, flatpak_of, read_settings, xdg_config
from upkin.hosts.records import HostRecord
from upkin.manifest import Manifest

_ENTRY_KEYS = {"Categories": "X-Geeqie;", "OnlyShowIn": "X-Geeqie;", "MimeType": "image/*;"}


class Geeqie(Host):
    name = "geeqie"
    title = "Geeqie"
    shows_matches = True

    def config_places(self) -> list[Path]:
        return [xdg_config() / "geeqie", flatpak_config("org.geeqie.Geeqie") / "geeqie"]

    def settings_file(self, config: Path) -> Path:
        return config / "geeqierc.xml"

    def default_folders(self, config: Path) -> list[Path]:
        pictures = platformdirs.user_pictures_path()
        # Without a pictures folder, xdg-user-dirs names the home folder.
        return [pictures] if pictures.is_dir() and pictures != Path.home() else []

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        from upkin.hosts.menu import menu_files

        return menu_files(installation.config / "applications", installation, manifest, _ENTRY_KEYS)

    def edits(self, installation: Installation, manifest: Manifest) -> list[Edit]:
        path = self.settings_file(installation.config)
        return [Edit(path, key, value) for key, value in settings.FOR_SIDECARS.items()]

    def read_setting(self, path: Path, text: str, key: str) -> str | None:
        return settings.read(text, key)

    def write_setting(self, path: Path, text: str, key: str, value: str | None) -> str:
        return settings.write(text, key, value)

    def before_editing(self, installation: Installation) -> list[str]:
        path = self.settings_file(installation.config)
        settings.require_whole(path, read_settings(path))
        return []

    def diagnose(self, installation: Installation) -> list[Finding]:
        from upkin.hosts.menu import menu_findings

        findings = menu_findings(installation)
        if not installation.folders:
            remedy = "Run `upkin install geeqie --folder FOLDER`."
            findings.append(Finding("fault", "No folder is watched for Geeqie.", remedy))
        return findings

    def catalogue(self, installation: Installation | None) -> "_Folders | None":
        return _Folders(installation) if installation else None

    def selected_photo(self, path: Path) -> Path:
        from upkin.hosts.geeqie.collection import real_photo

        return real_photo(path)

    def show_matches(self, installation: Installation, paths: Sequence[Path]) -> None:
        from upkin.hosts.geeqie.collection import open_collection, write_collection

        open_collection(write_collection(paths), flatpak_of(installation.config))


@dataclass
class _Folders:
    """Geeqie has no database: it shows what the sidecars say."""

    installation: Installation
    name: str = Geeqie.name
    owns_photos: bool = False
    installed: bool = True

    def covers(self, folder: str) -> bool:
        return self.installation.covers(folder)

    def records(self, folder: str, name: str | None = None) -> dict[str, HostRecord]:
        return {}

    def files(self) -> list[str]:
        return []

    def notify_pending(self) -> None:
        pass
