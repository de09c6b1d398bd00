"""Steering the Geeqie that is running."""

import os
import subprocess
from collections.abc import Collection
from pathlib import Path

from upkin.core.errors import UpkinError
from upkin.core.locations import private_folder

_PATIENCE = 30


class Remote:
    """2.0 gives an option's value after a colon, 2.5 after `=`, and 2.6 has no `--remote`."""

    def __init__(self, flatpak: str | None) -> None:
        self._command = ["flatpak", "run", flatpak] if flatpak else ["geeqie"]
        usage = self._ask("--help")
        self._command += ["--remote"] if "-r, --remote" in usage else []
        # With a capital F it does not raise the main window over a collection's.
        self._open = "--File:" if "--File:" in usage else "--File="

    def open(self, path: Path) -> None:
        """Not waited for, because it starts a Geeqie if there is none any more."""
        subprocess.Popen([*self._command, f"{self._open}{path}"], stdin=subprocess.DEVNULL)

    def redraw(self, photos: Collection[Path]) -> None:
        """Geeqie reads an orientation as it enters a folder, so have it leave and come back."""
        shown = Path(self._ask("--tell").removesuffix("\n"))
        if shown in photos:
            self._ask(f"{self._open}{private_folder('hosts', 'geeqie', 'empty')}")
            self._ask(f"{self._open}{shown}")

    def _ask(self, option: str) -> str:
        try:
            done = subprocess.run([*self._command, option], capture_output=True, timeout=_PATIENCE)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise UpkinError(f"Cannot reach Geeqie: {error}") from error
        return os.fsdecode(done.stdout)
