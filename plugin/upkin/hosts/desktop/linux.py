"""Nautilus, Dolphin, Thunar and gThumb."""

import os
import shlex
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from upkin.core.manifest import Manifest, load_manifest
from upkin.hosts.desktop.base import DesktopProgram, FileManager, SharedList
from upkin.hosts.installation import Installation
from upkin.hosts.menu import desktop_entry, exec_line
from upkin.hosts.places import xdg_config, xdg_data

# In a script's arguments Nautilus drops a % and what follows it. Its list of paths is right,
# unless a name has a line break.
_NAUTILUS_SCRIPT = """\
#!/bin/sh
set -f
IFS='
'
case $NAUTILUS_SCRIPT_SELECTED_URIS in
    '' | *%0A*) ;;
    *) set -- $NAUTILUS_SCRIPT_SELECTED_FILE_PATHS ;;
esac
exec {command} "$@"
"""


class Nautilus(FileManager):
    application = DesktopProgram("nautilus", "Nautilus", lambda: [xdg_data() / "nautilus"], "tags")

    def entries(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        folder = installation.config / "scripts" / manifest.name
        return {
            folder / action.label.replace("/", "-"): os.fsencode(
                _NAUTILUS_SCRIPT.format(command=shlex.join(self.command(action)))
            )
            for action in manifest.actions_in(self.name)
        }


class Dolphin(FileManager):
    application = DesktopProgram("dolphin", "Dolphin", lambda: [xdg_data() / "kio"], "servicemenus")

    def entries(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        # Dolphin sorts the actions by their keys.
        actions = {
            f"{place:02}-{each.id}": each
            for place, each in enumerate(manifest.actions_in(self.name))
        }
        menu = {
            "Type": "Service",
            "X-KDE-ServiceTypes": "KonqPopupMenu/Plugin",
            "MimeType": "image/*;inode/directory;",
            "X-KDE-Protocols": "file",
            "X-KDE-Submenu": manifest.name,
            "X-KDE-Priority": "TopLevel",
            "Actions": "".join(f"{key};" for key in actions),
        }
        sections = [
            desktop_entry(
                {"Name": action.label, "Exec": f"{exec_line(self.command(action))} %F"},
                key,
            )
            for key, action in actions.items()
        ]
        path = installation.config / "servicemenus" / f"{manifest.id}.desktop"
        return {path: b"\n".join([desktop_entry(menu), *sections])}


class Thunar(SharedList):
    application = DesktopProgram("thunar", "Thunar", lambda: [xdg_config() / "Thunar"], "uca.xml")
    restart = "Thunar shows the entries once it has been restarted: thunar --quit"

    def empty_list(self) -> str:
        """The system's entries, which a file of the user's hides."""
        folders = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
        lists = (Path(folder, "Thunar", "uca.xml") for folder in folders)
        return next((path.read_text("utf-8") for path in lists if path.is_file()), "<actions/>")

    def element(self, key: str, label: str, command: str) -> Element:
        action = Element("action")
        texts = {"name": label, "submenu": load_manifest().name, "unique-id": key}
        texts |= {"command": command, "patterns": "*", "directories": "", "image-files": ""}
        for tag, text in texts.items():
            SubElement(action, tag).text = text
        return action

    def fields(self, element: Element) -> tuple[str | None, str | None, str | None]:
        return element.findtext("unique-id"), element.findtext("name"), element.findtext("command")


class GThumb(SharedList):
    application = DesktopProgram(
        "gthumb", "gThumb", lambda: [xdg_config() / "gthumb"], "scripts.xml"
    )
    restart = "gThumb shows the entries under Tools once it has been restarted."

    def empty_list(self) -> str:
        return '<scripts version="1.0"/>'

    def element(self, key: str, label: str, command: str) -> Element:
        flags = {"shell-script": "true", "for-each-file": "false", "wait-command": "false"}
        return Element("script", {"id": key, "display-name": label, "command": command} | flags)

    def fields(self, element: Element) -> tuple[str | None, str | None, str | None]:
        return element.get("id"), element.get("display-name"), element.get("command")
