"""What Geeqie needs installed."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import platformdirs

from upkin.core.manifest import Manifest
from upkin.hosts.geeqie import settings
from upkin.hosts.geeqie.gallery import Geeqie
from upkin.hosts.geeqie.settings import GROUPED, LONG_NAMES, SAVE_BESIDE
from upkin.hosts.installation import Edit, Installation
from upkin.hosts.menu import menu_files, menu_findings
from upkin.hosts.places import read_settings
from upkin.hosts.setup import Finding, Setup, backup_of, users_own
from upkin.metadata.sidecar_names import find_sidecar
from upkin.photos.names import is_photo, suffix
from upkin.photos.walk import outermost

_ENTRY_KEYS = {"Categories": "X-Geeqie;", "OnlyShowIn": "X-Geeqie;", "MimeType": "image/*;"}
_WITH_SIDECARS = {"heic", "heif", "avif", "jxl", "mpo"}.union(*settings.file_types("").values())
"""The suffixes other than RAW for which Geeqie, as it comes or as we set it, uses sidecars."""
_REMEMBERED = 10
"""How many of the folders that it has shown Geeqie keeps in its history."""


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
        text = read_settings(path)
        types = settings.file_types(text)
        namesakes, short_names = _survey(installation.folders)
        own = users_own(installation, GROUPED, settings.read(text, GROUPED))
        own = settings.GROUPED_AT_FIRST if own is None else own
        # A group is moved and deleted as one, so deleting scan.jpg would take scan.tif with it.
        risky = (ungrouped(own) & namesakes) - types["jpeg"]
        apart = {kind: suffixes for kind, suffixes in types.items() if suffixes & risky}
        added = ungrouped(own).difference(risky, *apart.values())
        # Geeqie reads a sidecar only for a type that it groups and may not write to. Unless told
        # to save beside the photo, it saves edits in a private file that hides the sidecar.
        values = {GROUPED: _with_types(own, added), SAVE_BESIDE: "true"}
        saves_in_files = users_own(installation, SAVE_BESIDE, settings.read(text, SAVE_BESIDE))
        for kind in (*settings.TYPES, *apart):
            if kind not in apart or saves_in_files != "true":
                values[f"{kind}/writable"] = "false"
                values[f"{kind}/allow_sidecar"] = "false" if kind in apart else "true"
        if not short_names:  # newer versions read the one spelling or the other, never both
            values[LONG_NAMES] = "true"
        return [Edit(path, key, value) for key, value in values.items()]

    def lasting_edits(self, installation: Installation) -> list[Edit]:
        return list(installation.edits) if _needs_sidecars(installation) else []

    def read_setting(self, text: str, key: str) -> str | None:
        return settings.read(text, key)

    def write_setting(self, text: str, key: str, value: str | None) -> str:
        return settings.write(text, key, value)

    def before_editing(self, installation: Installation) -> list[str]:
        path = Geeqie(installation).settings_file
        settings.require_whole(path, read_settings(path))
        # A type that is no longer grouped loses its sidecars, so Geeqie gets copies of its own.
        grouped = next(edit.value for edit in self.edits(installation) if edit.key == GROUPED)
        dropped = ungrouped(grouped or "") - ungrouped(self._grouped(installation))
        lines = []
        for folder, names in _listings(installation.folders) if dropped else ():
            for photo in (Path(folder, name) for name in names if suffix(name) in dropped):
                private = Geeqie(installation).private_file(photo)
                if (sidecar := find_sidecar(photo).read) and not private.exists():
                    private.parent.mkdir(parents=True, exist_ok=True)
                    lines.append(f"Wrote {shutil.copy(sidecar, private)}")
        return lines

    def uninstall(self, installation: Installation) -> list[str]:
        if not self.lasting_edits(installation):
            return []
        return [
            "Geeqie stays set to read sidecars: without that it would hide the comments, "
            "keywords, ratings and turns that are in them now."
        ]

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
        if all(edit.key != LONG_NAMES for edit in self.edits(installation)):
            text = "Some sidecars are named IMG.xmp, and newer Geeqies read only one spelling."
            remedy = "If Upkin's tags do not show, rename those to IMG.jpg.xmp and install again."
            findings.append(Finding("note", text, remedy))
        if hidden := sum(1 for _ in Geeqie(installation).private_folder.rglob("*.gq.xmp")):
            text = f"Geeqie keeps private metadata for {hidden} photos, and ignores their sidecars."
            remedy = "The next edit of such a photo's keywords or rating moves it to the sidecar."
            findings.append(Finding("note", text, remedy))
        return findings

    def _grouped(self, installation: Installation) -> str:
        text = read_settings(Geeqie(installation).settings_file)
        grouped = settings.read(text, settings.GROUPED)
        return settings.GROUPED_AT_FIRST if grouped is None else grouped


def _with_types(grouped: str, suffixes: Iterable[str]) -> str:
    """The earliest in the list stands for its group, so ours go just ahead of the sidecar."""
    listed = [extension for extension in grouped.split(";") if extension]
    listed += [] if ".xmp" in listed else [".xmp"]
    place = listed.index(".xmp")
    return ";".join([*listed[:place], *(f".{each}" for each in sorted(suffixes)), *listed[place:]])


def ungrouped(grouped: str) -> set[str]:
    listed = {extension.lstrip(".") for extension in grouped.lower().split(";")}
    return set() if "%image" in listed else _WITH_SIDECARS - listed


def _survey(folders: Iterable[Path]) -> tuple[set[str], bool]:
    """The suffixes of photos that share a name, and whether any has a sidecar called IMG.xmp."""
    namesakes: set[str] = set()
    short_names = False
    for _, names in _listings(folders):
        endings = defaultdict(set)
        for name in filter(is_photo, names):
            endings[name.rpartition(".")[0]].add(suffix(name))
        namesakes.update(*(each for each in endings.values() if len(each) > 1))
        short_names |= any(suffix(name) == "xmp" and name[:-4] in endings for name in names)
    return namesakes, short_names


def _needs_sidecars(installation: Installation) -> bool:
    """Whether a sidecar has been written since the install, wherever Geeqie may have been."""
    backup = backup_of(Geeqie(installation).settings_file)
    since = backup.stat().st_ctime if backup.exists() else 0
    folders, history = list(installation.folders), installation.config / "history"
    if history.exists() and history.stat().st_mtime >= since:
        text = read_settings(history).replace("\r\n", "\n")
        lists = dict(re.findall(r"(?m)^\[(\w+)\]\n((?:.+\n)*)", text))
        visited = [Path(line[1:-1]) for line in lists.get("path_list", "").splitlines()]
        if len(visited) >= _REMEMBERED or not all(map(os.path.isdir, visited)):
            return True
        folders += visited
    return not all(map(os.path.isdir, folders)) or any(
        suffix(name) == "xmp" and os.lstat(os.path.join(folder, name)).st_ctime >= since
        for folder, names in _listings(folders)
        for name in names
    )


def _listings(folders: Iterable[Path]) -> Iterator[tuple[str, list[str]]]:
    for root in outermost(folders):
        for folder, below, names in os.walk(root):
            below[:] = [name for name in below if not name.startswith(".")]
            yield folder, names
