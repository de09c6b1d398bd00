"""Geeqie's adapter."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from upkin.core.manifest import Manifest
from upkin.hosts.geeqie import settings
from upkin.hosts.geeqie.grouping import ungrouped, with_photo_types
from upkin.hosts.host import Finding, Host
from upkin.hosts.installation import Edit, Installation
from upkin.hosts.places import data_beside, flatpak_config, flatpak_of, read_settings, xdg_config
from upkin.hosts.records import HostRecord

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
        grouped = self._grouped(installation)
        for edit in installation.edits:
            if (edit.key, edit.value) == (settings.GROUPED, grouped):
                grouped = settings.GROUPED_AT_FIRST if edit.before is None else edit.before
        values = {settings.GROUPED: with_photo_types(grouped, installation.folders)}
        return [Edit(path, key, value) for key, value in (settings.FOR_SIDECARS | values).items()]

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
        if endings := ", ".join(sorted(ungrouped(self._grouped(installation)))):
            text = f"Geeqie shows no tags or turns for these file types: {endings}."
            remedy = (
                "Some share a name with another photo, and Geeqie would move and delete both as "
                "one. To accept that, add them under Preferences, File Filters, Grouping."
            )
            findings.append(Finding("note", text, remedy))
        private = data_beside(installation.config.parent) / "geeqie" / "metadata"
        if hidden := sum(1 for _ in private.rglob("*.gq.xmp")):
            text = f"Geeqie keeps private metadata for {hidden} photos, and ignores their sidecars."
            remedy = "The next edit of such a photo's keywords or rating moves it to the sidecar."
            findings.append(Finding("note", text, remedy))
        return findings

    def catalogue(self, installation: Installation | None) -> "_Folders | None":
        return _Folders(installation) if installation else None

    def selected_photo(self, path: Path) -> Path:
        from upkin.hosts.geeqie.collection import real_photo

        return real_photo(path)

    def show_matches(self, installation: Installation, paths: Sequence[Path]) -> None:
        from upkin.hosts.geeqie.collection import write_collection
        from upkin.hosts.geeqie.remote import Remote

        Remote(flatpak_of(installation.config)).open(write_collection(paths))

    def redraw(self, installation: Installation, selection: Sequence[Path]) -> None:
        from upkin.hosts.geeqie.remote import Remote
        from upkin.hosts.running import is_running

        if is_running(self, installation.config):
            Remote(flatpak_of(installation.config)).redraw(selection)

    def _grouped(self, installation: Installation) -> str:
        text = read_settings(self.settings_file(installation.config))
        grouped = settings.read(text, settings.GROUPED)
        return settings.GROUPED_AT_FIRST if grouped is None else grouped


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
