"""How another program starts this very Upkin, whatever its PATH and working folder."""

import os
import sys
from collections.abc import Sequence

from upkin.core.locations import state_folder

_WITH_HOME = (
    "import os, runpy, sys; os.environ['UPKIN_HOME'] = sys.argv.pop(1); "
    "runpy.run_module('upkin', run_name='__main__', alter_sys=True)"
)


def own_command(python: str | None = None, *, from_flatpak: bool = False) -> tuple[str, ...]:
    # Hosts run commands in the photo's folder. Without -P, a numpy.py lying there would be run.
    command: tuple[str, ...] = (python or sys.executable, "-P", "-m", "upkin")
    if os.environ.get("UPKIN_HOME"):
        if sys.platform == "win32":
            command = (*command[:2], "-c", _WITH_HOME, str(state_folder()))
        else:
            command = ("env", f"UPKIN_HOME={state_folder()}", *command)
    return ("flatpak-spawn", "--host", *command) if from_flatpak else command


def python_of(command: Sequence[str]) -> str:
    return command[command.index("-P") - 1]
