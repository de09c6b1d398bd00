"""Steering the Geeqie that is running."""

import os
import subprocess
from collections.abc import Collection
from pathlib import Path

from PIL import Image

from upkin.core.errors import UpkinError
from upkin.core.locations import private_folder

_PATIENCE = 30
_REMEMBERED = 4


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
        """Geeqie keeps the metadata of the last few photos, so have it look at others first."""
        shown = Path(self._ask("--tell").removesuffix("\n"))
        if shown in photos:
            for number in range(_REMEMBERED + 1):
                blank = private_folder("hosts", "geeqie", "blank") / f"{number}.png"
                if not blank.exists():
                    Image.new("L", (1, 1)).save(blank)
                self._ask(f"{self._open}{blank}")
            self._ask(f"{self._open}{shown}")

    def _ask(self, option: str) -> str:
        try:
            done = subprocess.run([*self._command, option], capture_output=True, timeout=_PATIENCE)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise UpkinError(f"Cannot reach Geeqie: {error}") from error
        return os.fsdecode(done.stdout)
