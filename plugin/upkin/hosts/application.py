"""Where a desktop program keeps its configuration, and whether it is running on it."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from upkin.core.errors import UpkinError
from upkin.hosts.places import xdg_config

if TYPE_CHECKING:
    from psutil import Process


@dataclass(frozen=True)
class Application:
    name: str
    """As in `upkin install NAME` and the manifest's hooks. Also the name of its process."""
    title: str
    places: Callable[[], list[Path]]
    """The folders that it may keep its configuration in, the usual one first."""
    settings_name: str
    """Its main settings file, which shows that a place is in use."""
    config_option: str | None = None
    """The option by which its command line names another folder, or another settings file."""

    def find_config(self) -> Path:
        """The place that it used last, or else the usual one."""
        places = self.places()
        used = [place for place in places if (place / self.settings_name).exists()]
        return max(used, key=lambda p: (p / self.settings_name).stat().st_mtime, default=places[0])

    def is_present(self) -> bool:
        return bool(shutil.which(self.name)) or (self.find_config() / self.settings_name).exists()

    def running(self, config: Path) -> "Process | None":
        import psutil  # a rescan that changes nothing has no need of it

        names = {self.name, f"{self.name}.exe", f"{self.name}-bin"}
        user = psutil.Process().username()
        for process in psutil.process_iter(["name"]):
            if (process.info["name"] or "").lower() not in names:
                continue
            try:
                used = None if process.status() == "zombie" else self._config_of(process)
            except psutil.AccessDenied:
                ours = process.as_dict(["username"])["username"] == user
                used = self.places()[0] if ours else None
            except psutil.NoSuchProcess:
                continue
            if used and os.path.realpath(used) == os.path.realpath(config):
                return process
        return None

    def require_closed(self, config: Path) -> None:
        if self.running(config):
            raise UpkinError(
                f"{self.title} is running, and would overwrite any change to its settings when it "
                "closes. Close it and run the command again."
            )

    def _config_of(self, process: "Process") -> Path:
        words = [word for argument in process.cmdline() for word in argument.split("=", 1)]
        if self.config_option in words[:-1]:
            named = Path(process.cwd(), words[words.index(self.config_option) + 1])
            return named.parent if named.name == self.settings_name or named.is_file() else named
        usual, variables = self.places()[0], process.environ()
        if not usual.is_relative_to(xdg_config()):
            return usual
        home = Path(variables.get("HOME") or Path.home())
        root = variables.get("XDG_CONFIG_HOME") or home / ".config"
        return root / usual.relative_to(xdg_config())
