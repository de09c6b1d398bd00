"""An entry among the user's applications that opens the review page."""

import os
import plistlib
import shlex
import sys
from pathlib import Path

from upkin.core.manifest import Manifest, load_manifest
from upkin.hosts.desktop.base import DesktopProgram, FileManager
from upkin.hosts.desktop.shortcuts import write_shortcut
from upkin.hosts.installation import Installation, without_console
from upkin.hosts.menu import desktop_entry, exec_line
from upkin.hosts.places import windows_roaming, xdg_data
from upkin.hosts.setup import Finding, Setup


def _applications() -> list[Path]:
    if sys.platform == "win32":
        return [windows_roaming() / "Microsoft" / "Windows" / "Start Menu" / "Programs"]
    return [
        Path.home() / "Applications" if sys.platform == "darwin" else xdg_data() / "applications"
    ]


_LAUNCHER = DesktopProgram("launcher", "the list of applications", _applications, "", platforms=())


_REVIEW = ("review", "--background")


class Launcher(FileManager):
    application = _LAUNCHER

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        return self.entries(installation, manifest)

    def entries(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        command = [*installation.command, *_REVIEW]
        if sys.platform == "darwin":
            contents = installation.config / f"{manifest.name}.app" / "Contents"
            bundle = {
                "CFBundleName": manifest.name,
                "CFBundleIdentifier": f"local.{manifest.id}",
                "CFBundleExecutable": manifest.id,
                "CFBundlePackageType": "APPL",
                "LSUIElement": True,
            }
            script = f"#!/bin/sh\nexec {shlex.join(command)}\n"
            return {
                contents / "Info.plist": plistlib.dumps(bundle),
                contents / "MacOS" / manifest.id: os.fsencode(script),
            }
        entry = {
            "Name": manifest.name,
            "Comment": manifest.description,
            "Exec": exec_line(command),
            "Icon": "applications-graphics",
            "Categories": "Graphics;Photography;",
        }
        return {installation.config / f"{manifest.id}.desktop": desktop_entry(entry)}


class StartMenu(Setup):
    application = _LAUNCHER

    def files(self, installation: Installation, manifest: Manifest) -> dict[Path, bytes]:
        return {}

    def install(self, installation: Installation, manifest: Manifest) -> list[str]:
        write_shortcut(_shortcut(installation), [*without_console(installation.command), *_REVIEW])
        return [f"Wrote {_shortcut(installation)}"]

    def uninstall(self, installation: Installation) -> list[str]:
        _shortcut(installation).unlink(missing_ok=True)
        return [f"Removed {_shortcut(installation)}"]

    def diagnose(self, installation: Installation) -> list[Finding]:
        if (path := _shortcut(installation)).exists():
            return []
        return [Finding("fault", f"{path} is missing.", "Run `upkin install launcher` again.")]


def _shortcut(installation: Installation) -> Path:
    return installation.config / f"{load_manifest().name}.lnk"


LAUNCHER: Setup = StartMenu() if sys.platform == "win32" else Launcher()
