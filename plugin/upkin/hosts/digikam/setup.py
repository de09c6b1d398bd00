"""What digiKam needs installed."""

import sqlite3
import sys
from contextlib import suppress
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.manifest import Manifest
from upkin.hosts.digikam import kconfig
from upkin.hosts.digikam.gallery import Digikam
from upkin.hosts.digikam.last_undos import finish_undos
from upkin.hosts.digikam.rereading import before_turning_on
from upkin.hosts.digikam.settings import needed
from upkin.hosts.installation import Edit, Installation
from upkin.hosts.menu import default_findings, menu_files, menu_findings
from upkin.hosts.places import data_beside, read_settings
from upkin.hosts.setup import Finding, Setup

_HAS_MENU = sys.platform not in ("darwin", "win32")
_FORMATS = ("jpeg", "png", "tiff", "webp", "heif", "heic", "avif", "gif", "bmp", "x-dcraw")
_ENTRY_KEYS = {
    "MimeType": "".join(f"image/{name};" for name in _FORMATS),
    "NoDisplay": "true",
    "InitialPreference": "0",  # never the program that a double click opens
}


class DigikamSetup(Setup):
    application = Digikam.application

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        if not _HAS_MENU:
            return {}
        folder = data_beside(installation.config) / "applications"
        label = "{label} ({name})"
        return menu_files(folder, installation, manifest, _ENTRY_KEYS, label)

    def edits(self, installation: Installation) -> list[Edit]:
        path = Digikam(installation).settings_file
        return [Edit(path, key, value) for key, value in needed(read_settings(path)).items()]

    def read_setting(self, text: str, key: str) -> str | None:
        return kconfig.read(text, key)

    def write_setting(self, text: str, key: str, value: str | None) -> str:
        return kconfig.write(text, key, value)

    def before_editing(self, installation: Installation) -> list[str]:
        return before_turning_on(Digikam(installation))

    def uninstall(self, installation: Installation) -> list[str]:
        view = Digikam(installation)
        with suppress(UpkinError, sqlite3.Error):
            if view.sweep() and view.database:
                finish_undos(view)
                return []
        stale = "digiKam's database cannot be changed now. Delete any Upkin tags in its tag tree."
        return [stale] if view.settings.database else []

    def diagnose(self, installation: Installation) -> list[Finding]:
        view = Digikam(installation)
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
