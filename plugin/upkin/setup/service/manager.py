"""What Upkin needs of a system's service manager."""

import os
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar
from zlib import crc32

from upkin.core.errors import UpkinError
from upkin.core.locations import state_folder
from upkin.hosts.installation import own_command

DESCRIPTION = "Upkin: watches photo folders"
_PATIENCE = 120
_PLACES = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")


class Manager(ABC):
    title: ClassVar[str]

    @property
    @abstractmethod
    def file(self) -> Path:
        """The service's definition. It is installed if this exists."""

    @abstractmethod
    def definition(self) -> bytes: ...

    @abstractmethod
    def start(self, watching: bool) -> bool:
        """Have it start at login, and now. Returns False if it cannot be started now.

        With `watching` a watcher is running already, which may be this service.
        """

    @abstractmethod
    def stop(self) -> None:
        """Stop it and have it not start again. Its file is still there."""


def service_name() -> str:
    """Each `UPKIN_HOME` has a service of its own."""
    if not os.environ.get("UPKIN_HOME"):
        return "upkin"
    return f"upkin-{crc32(os.fsencode(state_folder())):08x}"


def watch_command() -> list[str]:
    return [*own_command(), "watch", "--notify"]


def carried_variables() -> dict[str, str]:
    """A service does not read the shell's profile, yet must find the same index and hosts."""
    return {name: os.environ[name] for name in _PLACES if os.environ.get(name)}


def run(*command: str) -> None:
    if failure := attempt(*command):
        raise UpkinError(f"`{' '.join(command)}` failed: {failure}")


def attempt(*command: str) -> str | None:
    """Why the command failed, or None if it did not."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_PATIENCE,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stderr.strip() or f"exit status {done.returncode}") if done.returncode else None
