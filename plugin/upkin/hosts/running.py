"""Whether a host is running on a given configuration, which it would overwrite on closing."""

import os
from pathlib import Path

import psutil

from upkin.core.errors import UpkinError
from upkin.hosts.host import Host
from upkin.hosts.places import xdg_config


def is_running(host: Host, config: Path) -> bool:
    names = {host.name, f"{host.name}.exe", f"{host.name}-bin"}
    for process in psutil.process_iter(["name"]):
        if (process.info["name"] or "").lower() in names:
            used = _config_of(process, host)
            if used and os.path.realpath(used) == os.path.realpath(config):
                return True
    return False


def require_closed(host: Host, config: Path) -> None:
    if is_running(host, config):
        raise UpkinError(
            f"{host.title} is running, and would overwrite any change to its settings when it "
            "closes. Close it and run the command again."
        )


def _config_of(process: psutil.Process, host: Host) -> Path | None:
    usual = host.config_places()[0]
    try:
        if process.status() == psutil.STATUS_ZOMBIE:
            return None
        if named := host.config_of_process(process.cmdline()):
            return named if named.is_absolute() else process.cwd() / named
        variables = process.environ()
    except psutil.AccessDenied:
        return usual if _is_ours(process) else None
    except psutil.NoSuchProcess:
        return None
    if not usual.is_relative_to(xdg_config()):
        return usual
    home = Path(variables.get("HOME") or Path.home())
    return (variables.get("XDG_CONFIG_HOME") or home / ".config") / usual.relative_to(xdg_config())


def _is_ours(process: psutil.Process) -> bool:
    try:
        return bool(process.username() == psutil.Process().username())
    except psutil.Error:
        return False
