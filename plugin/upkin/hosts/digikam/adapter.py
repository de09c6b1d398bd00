"""digiKam's adapter."""

import os
import sqlite3
import sys
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.manifest import Manifest
from upkin.hosts.digikam import kconfig
from upkin.hosts.digikam.catalogue import DigikamCatalogue
from upkin.hosts.digikam.settings import load_settings, needed
from upkin.hosts.host import Finding, Host
from upkin.hosts.installation import Edit, Installation, load_installation, own_folder
from upkin.hosts.places import (
    data_beside,
    flatpak_config,
    read_settings,
    windows_local,
    xdg_config,
)

_HAS_MENU = sys.platform not in ("darwin", "win32")
_BETWEEN_TRIES = 5.0
_FORMATS = ("jpeg", "png", "tiff", "webp", "heif", "heic", "avif", "gif", "bmp", "x-dcraw")
_ENTRY_KEYS = {
    "MimeType": "".join(f"image/{name};" for name in _FORMATS),
    "NoDisplay": "true",
    "InitialPreference": "0",  # never the program that a double click opens
}


class Digikam(Host):
    name = "digikam"
    title = "digiKam"
    _next_sweep = 0.0

    def config_places(self) -> list[Path]:
        if sys.platform == "darwin":
            return [Path.home() / "Library" / "Preferences"]
        if sys.platform == "win32":
            return [windows_local()]
        return [xdg_config(), flatpak_config("org.kde.digikam")]

    def settings_file(self, config: Path) -> Path:
        return config / "digikamrc"

    def config_of_process(self, arguments: Sequence[str]) -> Path | None:
        words = [word for argument in arguments for word in argument.split("=", 1)]
        named = words[words.index("--config") + 1 :] if "--config" in words else []
        return Path(named[0]).parent if named else None

    def folders(self, installation: Installation) -> Sequence[Path]:
        return self._view(installation).folders

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        from upkin.hosts.menu import menu_files

        if not _HAS_MENU:
            return {}
        folder = data_beside(installation.config) / "applications"
        label = "{label} ({name})"
        return menu_files(folder, installation, manifest, _ENTRY_KEYS, label)

    def edits(self, installation: Installation, manifest: Manifest) -> list[Edit]:
        path = self.settings_file(installation.config)
        return [Edit(path, key, value) for key, value in needed(read_settings(path)).items()]

    def read_setting(self, path: Path, text: str, key: str) -> str | None:
        return kconfig.read(text, key)

    def write_setting(self, path: Path, text: str, key: str, value: str | None) -> str:
        return kconfig.write(text, key, value)

    def before_editing(self, installation: Installation) -> list[str]:
        from upkin.hosts.digikam.rereading import before_turning_on

        return before_turning_on(self._view(installation))

    def uninstall(self, installation: Installation) -> list[str]:
        from upkin.hosts.digikam.last_undos import finish_undos

        view = self._view(installation)
        with suppress(UpkinError, sqlite3.Error):
            if self._sweep() and view.database:
                finish_undos(view)
                return []
        stale = "digiKam's database cannot be changed now. Delete any Upkin tags in its tag tree."
        return [stale] if view.settings.database else []

    def diagnose(self, installation: Installation) -> list[Finding]:
        from upkin.hosts.menu import default_findings, menu_findings

        view = self._view(installation)
        findings = menu_findings(installation) + default_findings() if _HAS_MENU else [_NO_MENU]
        if view.settings.mysql:
            findings.append(_MYSQL)
        if view.settings.short_names:
            findings.append(_SHORT_NAMES)
        if not view.settings.mysql and not view.database:
            findings.append(_NOT_STARTED)
        elif not view.folders:
            findings.append(_NO_FOLDER_NAMED if view.settings.mysql else _NO_COLLECTION)
        return findings

    def catalogue(self, installation: Installation | None) -> DigikamCatalogue | None:
        view = self._view(installation)
        return view if installation or view.database else None

    def changing_sidecar(self, photo: Path) -> AbstractContextManager[None]:
        view = self._view(load_installation(self.name))
        if not view.settings.rereads or not view.database:
            return nullcontext()
        from upkin.hosts.digikam.rereading import rereading

        return rereading(view, photo)

    def catch_up(self) -> None:
        if time.monotonic() >= self._next_sweep and not self._sweep():
            self._next_sweep = time.monotonic() + _BETWEEN_TRIES

    def _sweep(self) -> bool:
        """False if withdrawn tags have to wait."""
        if not os.path.exists(own_folder(self.name) / "withdrawn"):
            return True
        from upkin.hosts.digikam.withdrawal import sweep
        from upkin.hosts.running import is_running

        with suppress(UpkinError, OSError, sqlite3.Error):
            installation = load_installation(self.name)
            view = self._view(installation)
            if installation and view.database and not is_running(self, installation.config):
                sweep(view)
                return True
        return False

    def _view(self, installation: Installation | None) -> DigikamCatalogue:
        config = installation.config if installation else self.find_config()
        return DigikamCatalogue(load_settings(self.settings_file(config)), installation)


_NO_MENU = Finding(
    "note",
    "On this system digiKam's Open With takes no entries from Upkin.",
    "Tags and turns show all the same; search and turn in `upkin review`.",
)
_MYSQL = Finding(
    "note",
    "Upkin cannot read a MySQL database, so it leaves digiKam's settings alone and does not see "
    "turns or removed tags that are only in there.",
    "To have tags show, let digiKam write all metadata to sidecars, and only then turn on "
    "reading sidecars, rescanning modified files and monitoring albums.",
)
_SHORT_NAMES = Finding(
    "fault",
    "digiKam looks for sidecars named IMG.xmp, and so misses those that Upkin creates.",
    'Turn off "Sidecar file names are compatible with commercial programs" under Settings, '
    "Configure digiKam, Metadata, Sidecars.",
)
_NOT_STARTED = Finding(
    "note",
    "digiKam has no database yet, or it cannot be reached.",
    "After its first-run assistant, restart digiKam once: only then does it read sidecars.",
)
_NO_COLLECTION = Finding(
    "note",
    "digiKam has no collection that can be reached now.",
    "The watcher takes each one up as it appears.",
)
_NO_FOLDER_NAMED = Finding(
    "fault", "No folder is watched for digiKam.", "Run `upkin install digikam --folder FOLDER`."
)
