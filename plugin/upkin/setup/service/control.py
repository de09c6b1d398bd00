"""Installing, removing and checking the background service. Each returns lines for the user."""

import contextlib
import shutil
import sys
import time

from upkin.core.atomic import write_atomically
from upkin.core.logs import log_file
from upkin.core.settings import load_settings
from upkin.hosts.registry import watched
from upkin.hosts.setup import Finding
from upkin.library.watcher_lock import watcher_is_running
from upkin.setup.installer import outdated_files
from upkin.setup.service.linux import Autostart, Systemd
from upkin.setup.service.macos import Launchd
from upkin.setup.service.manager import Manager
from upkin.setup.service.windows import TaskScheduler

_PATIENCE_TO_START = 20.0
_START_NOW = "To start it now, run `upkin watch --notify &`."


def is_needed() -> bool:
    return bool(watched() or load_settings().folders)


def install_service() -> list[str]:
    chosen = _chosen()
    lines = _remove([manager for manager in _installed() if type(manager) not in map(type, chosen)])
    for manager in chosen:
        if outdated_files({manager.file: manager.definition()}):
            manager.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(manager.file, manager.definition(), mode=0o644)
            lines.append(f"Wrote {manager.file}")
    manager, watching = chosen[0], watcher_is_running()
    if manager.start(watching) or watching:
        deadline = time.monotonic() + _PATIENCE_TO_START
        while not watcher_is_running():
            if time.monotonic() > deadline:
                return [
                    *lines,
                    f"{manager.title} was asked to start the watcher, but it is not running yet. "
                    "`upkin service status` checks again; `upkin watch` shows what stops it.",
                ]
            time.sleep(0.1)
        return [*lines, f"The watcher is running, and {manager.title} starts it at each login."]
    return [
        *lines,
        f"There is no systemd user session, so the watcher starts with the desktop. {_START_NOW}",
    ]


def remove_service() -> list[str]:
    lines = _remove(_installed())
    if lines and watcher_is_running():
        lines.append("A watcher is still running. It ends when you stop it or log out.")
    return lines


def service_findings() -> list[Finding]:
    installed, watching = _installed(), watcher_is_running()
    again = "Run `upkin service install`."
    findings = [
        Finding("fault", f"{path} starts another Upkin than this one, or none.", again)
        for path in outdated_files({manager.file: manager.definition() for manager in installed})
    ]
    if log_file().exists():
        findings.append(Finding("note", f"The watcher's log is {log_file()}."))
    if watching and installed:
        text = f"The watcher is running, and {installed[0].title} starts it at each login."
        return [Finding("ok", text), *findings]
    if watching:
        return [
            Finding("note", "A watcher is running, but will not start at login.", again),
            *findings,
        ]
    if installed:
        remedy = _START_NOW if isinstance(installed[0], Autostart) else again
        remedy += " If it stops again, its log says why."
        return [Finding("fault", "The service is installed but not running.", remedy), *findings]
    if watched():
        return [
            Finding("fault", "No watcher is running, so new photos get no tags.", again),
            *findings,
        ]
    return [Finding("note", "No background service is installed."), *findings]


def _managers() -> list[Manager]:
    if sys.platform == "darwin":
        return [Launchd()]
    return [TaskScheduler()] if sys.platform == "win32" else [Autostart(), Systemd()]


def _installed() -> list[Manager]:
    return [manager for manager in _managers() if manager.file.exists()]


def _chosen() -> list[Manager]:
    """The manager to use, then any whose file is worth having ready."""
    if sys.platform in ("darwin", "win32"):
        return _managers()
    if Systemd.has_session():
        return [Systemd()]
    # A machine without a desktop never runs autostart entries, but its owner can enable the unit.
    return [Autostart(), Systemd()] if shutil.which("systemctl") else [Autostart()]


def _remove(managers: list[Manager]) -> list[str]:
    for manager in managers:
        manager.stop()
        manager.file.unlink()
        with contextlib.suppress(OSError):
            manager.file.parent.rmdir()
    return [f"Removed {manager.file}" for manager in managers]
