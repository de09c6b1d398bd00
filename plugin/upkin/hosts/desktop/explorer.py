"""Windows Explorer.

It starts a registered command once for each selected file, so the Upkin submenu is for one photo or
folder. Only Send to hands a whole selection to one process.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from upkin.core.errors import UpkinError
from upkin.core.manifest import Manifest, load_manifest
from upkin.hosts.desktop.base import DesktopProgram
from upkin.hosts.desktop.shortcuts import write_shortcut
from upkin.hosts.installation import Installation, without_console
from upkin.hosts.places import windows_roaming
from upkin.hosts.setup import Finding, Setup
from upkin.photos.names import PHOTO_SUFFIXES

if sys.platform == "win32":
    from upkin.hosts.desktop import classes
else:
    classes: Any = None


class Explorer(Setup):
    application = DesktopProgram(
        "explorer",
        "Explorer",
        lambda: [windows_roaming() / "Microsoft" / "Windows"],
        "SendTo",
        platforms=("win32",),
    )

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        if sys.platform != "win32":
            raise UpkinError("Explorer runs only on Windows.")
        return {}

    def install(self, installation: Installation, manifest: Manifest) -> list[str]:
        self.uninstall(installation)  # an action may have been renamed
        for (key, name), value in _values(installation, manifest).items():
            classes.write(key, name, value)
        for path, command in _shortcuts(installation, manifest).items():
            write_shortcut(path, command)
        return [
            f"Added {manifest.name} to the right-click menu of photos and folders, and to Send to."
        ]

    def uninstall(self, installation: Installation) -> list[str]:
        manifest = load_manifest()
        for key in (_menu(manifest), *_verbs(manifest)):
            classes.delete(key)
        for path in (installation.config / "SendTo").glob(f"* ({manifest.name}).lnk"):
            path.unlink()
        return [f"Removed {manifest.name} from the right-click menu and from Send to."]

    def diagnose(self, installation: Installation) -> list[Finding]:
        manifest = load_manifest()
        values = _values(installation, manifest)
        if all(classes.read(*place) == value for place, value in values.items()) and all(
            path.exists() for path in _shortcuts(installation, manifest)
        ):
            return []
        text = "Explorer's entries are missing or out of date."
        return [Finding("fault", text, "Run `upkin install explorer` again.")]


def _menu(manifest: Manifest) -> str:
    return f"{manifest.name}.Menu"


def _verbs(manifest: Manifest) -> list[str]:
    types = [
        "Directory",
        *(rf"SystemFileAssociations\.{suffix}" for suffix in sorted(PHOTO_SUFFIXES)),
    ]
    return [rf"{each}\shell\{manifest.name}" for each in types]


def _command(installation: Installation, action: str) -> list[str]:
    return [*without_console(installation.command), "action", "--host", "explorer", "--", action]


def _values(installation: Installation, manifest: Manifest) -> dict[tuple[str, str], str]:
    """By key, below the user's classes, and name."""
    values = {}
    for key in _verbs(manifest):
        values[key, "MUIVerb"] = manifest.name
        values[key, "ExtendedSubCommandsKey"] = _menu(manifest)
        values[key, "MultiSelectModel"] = "Single"
    for place, action in enumerate(manifest.actions_in(installation.host)):
        key = rf"{_menu(manifest)}\shell\{place:02}-{action.id}"
        command = subprocess.list2cmdline(_command(installation, action.id)).replace("%", "%%")
        values[key, "MUIVerb"] = action.label
        values[rf"{key}\command", ""] = f'{command} "%1"'
    return values


def _shortcuts(installation: Installation, manifest: Manifest) -> dict[Path, list[str]]:
    folder = installation.config / "SendTo"
    return {
        folder / f"{action.label} ({manifest.name}).lnk": _command(installation, action.id)
        for action in manifest.actions_in(installation.host)
        if action.selection == "many"
    }
