"""What Geeqie needs installed."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from upkin.core.manifest import Manifest
from upkin.hosts.geeqie import settings
from upkin.hosts.geeqie.gallery import Geeqie
from upkin.hosts.installation import Edit, Installation
from upkin.hosts.menu import menu_files, menu_findings
from upkin.hosts.places import data_beside, read_settings
from upkin.hosts.setup import Finding, Setup
from upkin.photos.names import PHOTO_SUFFIXES, RAW_SUFFIXES, is_photo, suffix

_ENTRY_KEYS = {"Categories": "X-Geeqie;", "OnlyShowIn": "X-Geeqie;", "MimeType": "image/*;"}


class GeeqieSetup(Setup):
    application = Geeqie.application

    def default_folders(self) -> list[Path]:
        pictures = platformdirs.user_pictures_path()
        # Without a pictures folder, xdg-user-dirs names the home folder.
        return [pictures] if pictures.is_dir() and pictures != Path.home() else []

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        return menu_files(installation.config / "applications", installation, manifest, _ENTRY_KEYS)

    def edits(self, installation: Installation) -> list[Edit]:
        path = Geeqie(installation).settings_file
        grouped = self._grouped(installation)
        for edit in installation.edits:
            if (edit.key, edit.value) == (settings.GROUPED, grouped):
                grouped = settings.GROUPED_AT_FIRST if edit.before is None else edit.before
        values = {settings.GROUPED: with_photo_types(grouped, installation.folders)}
        return [Edit(path, key, value) for key, value in (settings.FOR_SIDECARS | values).items()]

    def read_setting(self, text: str, key: str) -> str | None:
        return settings.read(text, key)

    def write_setting(self, text: str, key: str, value: str | None) -> str:
        return settings.write(text, key, value)

    def before_editing(self, installation: Installation) -> list[str]:
        path = Geeqie(installation).settings_file
        settings.require_whole(path, read_settings(path))
        return []

    def diagnose(self, installation: Installation) -> list[Finding]:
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

    def _grouped(self, installation: Installation) -> str:
        text = read_settings(Geeqie(installation).settings_file)
        grouped = settings.read(text, settings.GROUPED)
        return settings.GROUPED_AT_FIRST if grouped is None else grouped


def with_photo_types(grouped: str, folders: Iterable[Path]) -> str:
    """Geeqie's list of the types to group by name, with ours added: it reads no other's sidecar.

    A group is moved and deleted as one. So a type is left out if the user has, say, `scan.tif`
    beside `scan.jpg`: deleting the copy would then take the master with it.
    """
    listed = [extension for extension in grouped.split(";") if extension]
    added = [f".{ending}" for ending in sorted(ungrouped(grouped) - _with_namesakes(folders))]
    listed += [] if ".xmp" in listed else [".xmp"]
    place = listed.index(".xmp")
    return ";".join(listed[:place] + added + listed[place:])


def ungrouped(grouped: str) -> set[str]:
    listed = {extension.lstrip(".") for extension in grouped.lower().split(";")}
    return set() if "%image" in listed else set(PHOTO_SUFFIXES - RAW_SUFFIXES - listed)


def _with_namesakes(folders: Iterable[Path]) -> set[str]:
    found: set[str] = set()
    for root in folders:
        for _, _, names in os.walk(root):
            endings = defaultdict(set)
            for name in filter(is_photo, names):
                endings[name.rpartition(".")[0]].add(suffix(name))
            found.update(*(each for each in endings.values() if len(each) > 1))
    return found
