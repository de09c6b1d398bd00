"""Desktop notifications, for a user who has no terminal open."""

import html
import os
import subprocess
import sys

from upkin.core.manifest import load_manifest

_PATIENCE = 10
_LONGEST = 600

# The texts travel as data, in arguments or the environment, and are never part of a script.
_APPLESCRIPT = (
    "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
)
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing;"
    "$icon = New-Object System.Windows.Forms.NotifyIcon;"
    "$icon.Icon = [System.Drawing.SystemIcons]::Information; $icon.Visible = $true;"
    "$icon.ShowBalloonTip(5000, $env:UPKIN_TITLE, $env:UPKIN_MESSAGE, 'None');"
    "Start-Sleep 5; $icon.Dispose()"
)


def notify(message: str) -> bool:
    """Show `message` on the desktop. Returns whether something took it; never raises."""
    message = message[:_LONGEST].encode(errors="replace").decode().replace("\0", "")
    try:
        subprocess.run(
            notification_command(message),
            env=os.environ | {"UPKIN_TITLE": load_manifest().name, "UPKIN_MESSAGE": message},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


def notification_command(message: str) -> list[str]:
    title = load_manifest().name
    if sys.platform == "darwin":
        return ["osascript", "-e", _APPLESCRIPT, title, message]
    if sys.platform == "win32":
        return ["powershell", "-NoProfile", "-Command", _POWERSHELL]
    # notify-send expands backslashes, and the desktop then reads the text as markup.
    body = html.escape(message, quote=False).replace("\\", "\\\\")
    return ["notify-send", f"--app-name={title}", "--", title, body]
