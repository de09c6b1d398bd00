"""A systemd user unit, and an autostart entry for desktops without a systemd user session."""

import os
from pathlib import Path

from upkin.hosts.menu import desktop_entry, exec_line
from upkin.hosts.places import xdg_config
from upkin.setup.service.manager import (
    DESCRIPTION,
    Manager,
    attempt,
    carried_variables,
    run,
    service_name,
    watch_command,
)

_SYSTEMCTL = ("systemctl", "--user")
# Status 2 is a fault that the user has been told of, and that a restart would only repeat.
_UNIT = """\
[Unit]
Description={description}

[Service]
ExecStart={command}
{variables}Restart=on-failure
RestartSec=30
RestartPreventExitStatus=2
KillMode=mixed
Nice=10

[Install]
WantedBy=default.target
"""


class Systemd(Manager):
    title = "systemd"

    @staticmethod
    def has_session() -> bool:
        return not attempt(*_SYSTEMCTL, "show-environment")

    @property
    def file(self) -> Path:
        return xdg_config() / "systemd" / "user" / f"{service_name()}.service"

    def definition(self) -> bytes:
        # Through env, because systemd refuses a program whose path has a quote in it.
        words = ["/usr/bin/env", *(word for word in watch_command() if word != "env")]
        variables = (_quoted(f"{name}={value}") for name, value in carried_variables().items())
        unit = _UNIT.format(
            description=DESCRIPTION,
            command=" ".join(_quoted(word).replace("$", "$$") for word in words),
            variables="".join(f"Environment={variable}\n" for variable in variables),
        )
        return os.fsencode(unit)

    def start(self, watching: bool) -> bool:
        if not self.has_session():
            return False
        run(*_SYSTEMCTL, "daemon-reload")
        run(*_SYSTEMCTL, "enable", str(self.file))
        run(*_SYSTEMCTL, "try-restart" if watching else "restart", self.file.name)
        return True

    def stop(self) -> None:
        if self.has_session():
            attempt(*_SYSTEMCTL, "disable", "--now", self.file.name)
        (self.file.parent / "default.target.wants" / self.file.name).unlink(missing_ok=True)


class Autostart(Manager):
    title = "the desktop's autostart"

    @property
    def file(self) -> Path:
        return xdg_config() / "autostart" / f"{service_name()}.desktop"

    def definition(self) -> bytes:
        return desktop_entry({"Name": DESCRIPTION, "Exec": exec_line(watch_command())})

    def start(self, watching: bool) -> bool:
        return False

    def stop(self) -> None:
        pass


def _quoted(word: str) -> str:
    for character, escape in (("\\", r"\\"), ('"', r"\""), ("\n", r"\n"), ("%", "%%")):
        word = word.replace(character, escape)
    return f'"{word}"'
