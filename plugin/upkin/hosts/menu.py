"""The manifest's actions as freedesktop.org desktop entries, the menus of Geeqie and digiKam."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from upkin.core.manifest import Manifest, load_manifest
from upkin.hosts.installation import Installation
from upkin.hosts.notify import notification_command
from upkin.hosts.places import flatpak_of
from upkin.hosts.setup import Finding

# The entries go through a script because hosts disagree on how to unquote Exec, and because only
# something outside Python can tell the user that Python is gone.
_LAUNCHER = """\
#!/bin/sh
# Written by `upkin install {host}`. Exit status 2 is a failure that has been reported already.
{command} action --host {host} -- "$@"
status=$?
[ "$status" = 0 ] || [ "$status" = 2 ] || {notify}
exit "$status"
"""


def menu_files(
    folder: Path,
    installation: Installation,
    manifest: Manifest,
    keys: Mapping[str, str],
    *,
    among_programs: bool = False,
) -> dict[Path, bytes]:
    """An entry for each action, with the host's own `keys`, and the script that they run.

    `among_programs` they say whose they are, and come after the others, in the manifest's order.
    """
    launcher = folder / f"{manifest.id}-{installation.host}.sh"
    files = {launcher: action_script(installation, manifest)}
    for place, action in enumerate(manifest.actions_in(installation.host)):
        signed = among_programs and manifest.name not in action.label
        files[folder / f"{manifest.id}-{action.id}.desktop"] = desktop_entry(
            {
                "Name": f"{action.label} ({manifest.name})" if signed else action.label,
                "Comment": action.description,
                "Exec": exec_line(["/bin/sh", str(launcher), action.id]) + " %F",
                **keys,
                # Below 1, so never the program that a double click opens.
                **({"InitialPreference": str(-place)} if among_programs else {}),
            }
        )
    return files


def action_script(installation: Installation, manifest: Manifest) -> bytes:
    """A shell script that takes an action's id and the selected files."""
    failure = (
        f"{manifest.name} did not start. In a terminal, run: upkin install {installation.host}"
    )
    script = _LAUNCHER.format(
        host=installation.host,
        command=shlex.join(installation.command),
        notify=shlex.join(notification_command(failure)),
    )
    return os.fsencode(script)


def desktop_entry(keys: Mapping[str, str], action: str = "") -> bytes:
    """The main section of a desktop file, or that of one of its actions."""
    lines = [f"[Desktop Action {action}]" if action else "[Desktop Entry]"]
    keys = keys if action else {"Type": "Application", **keys}
    lines += [
        key + "=" + value.replace("\\", r"\\").replace("\n", r"\n") for key, value in keys.items()
    ]
    return os.fsencode("\n".join(lines) + "\n")


def exec_line(arguments: Iterable[str]) -> str:
    return " ".join(_quoted(argument).replace("%", "%%") for argument in arguments)


def menu_findings(installation: Installation) -> list[Finding]:
    """What the entries need of the system."""
    findings = []
    if application := flatpak_of(installation.config):
        allow = f"flatpak override --user --talk-name=org.freedesktop.Flatpak {application}"
        text = "In a Flatpak, the menu entries work only if it may start programs outside."
        findings.append(Finding("note", text, f"To allow that, run once: {allow}"))
    if not shutil.which(program := notification_command("")[0]):
        text = f"Without {program}, a failure cannot be shown on the desktop."
        findings.append(Finding("fault", text, "Install it: on Debian it is in libnotify-bin."))
    return findings


def default_findings() -> list[Finding]:
    """A desktop with no viewer chosen for photos may take any entry that lists their type."""
    if not shutil.which("xdg-mime"):
        return []
    default = subprocess.run(["xdg-mime", "query", "default", "image/jpeg"], capture_output=True)
    if not default.stdout.startswith(f"{load_manifest().id}-".encode()):
        return []
    remedy = "Choose a viewer as the default in your file manager."
    return [Finding("fault", "A double click on a photo runs one of Upkin's entries.", remedy)]


def _quoted(argument: str) -> str:
    if re.fullmatch(r"[\w/.,:=+-]+", argument):
        return argument
    return '"' + re.sub(r'(["`$\\])', r"\\\1", argument) + '"'
