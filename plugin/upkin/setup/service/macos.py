"""A launchd agent."""

import os
import plistlib
from pathlib import Path

from upkin.setup.service.manager import (
    Manager,
    attempt,
    carried_variables,
    run,
    service_name,
    watch_command,
)


class Launchd(Manager):
    title = "launchd"

    @property
    def file(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"local.{service_name()}.plist"

    def definition(self) -> bytes:
        return plistlib.dumps(
            {
                "Label": self.file.stem,
                "ProgramArguments": watch_command(),
                "EnvironmentVariables": carried_variables(),
                "RunAtLoad": True,
                "KeepAlive": {"Crashed": True},
                "ThrottleInterval": 30,
                "LowPriorityIO": True,
            }
        )

    def start(self, watching: bool) -> bool:
        self.stop()
        run("launchctl", "bootstrap", f"gui/{os.getuid()}", str(self.file))
        return True

    def stop(self) -> None:
        attempt("launchctl", "bootout", f"gui/{os.getuid()}", str(self.file))
