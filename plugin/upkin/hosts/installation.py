"""The record of what `upkin install` did for one host, which is all that uninstalling needs."""

import contextlib
import json
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from upkin.core.atomic import write_atomically
from upkin.core.errors import UpkinError
from upkin.core.locations import private_folder, state_folder

VERSION = 2
"""Raise it to have every installation made again, at the next command."""
_WITH_HOME = (
    "import os, runpy, sys; os.environ['UPKIN_HOME'] = sys.argv.pop(1); "
    "runpy.run_module('upkin', run_name='__main__', alter_sys=True)"
)


@dataclass(frozen=True)
class Edit:
    """One key in a host's settings file. A value of None means that the key is not there."""

    path: Path
    key: str
    value: str | None
    before: str | None = None


@dataclass(frozen=True)
class Installation:
    host: str
    config: Path
    """The host's configuration folder."""
    folders: tuple[Path, ...] = ()
    """The photo folders that were set up for it, as canonical paths."""
    command: tuple[str, ...] = ()
    """What the host runs in place of `upkin`."""
    files: tuple[Path, ...] = ()
    """Files that are wholly ours."""
    edits: tuple[Edit, ...] = ()
    created: tuple[Path, ...] = ()
    """Settings files and folders that were not there before."""
    library: Path | None = None
    """The host's database, if the user keeps it somewhere that its settings do not name."""
    version: int = VERSION

    def save(self) -> None:
        private_folder("hosts")
        data = json.dumps(asdict(self), default=str, indent=2).encode()
        write_atomically(record_file(self.host), data, mode=0o600)


def is_under(folder: str, roots: Iterable[Path]) -> bool:
    inside = os.path.join(folder, "")
    return any(inside.startswith(os.path.join(root, "")) for root in roots)


def record_file(host: str) -> Path:
    return state_folder() / "hosts" / f"{host}.json"


def own_folder(host: str) -> Path:
    """Where files may be kept for a gallery. Uninstalling removes it."""
    return state_folder() / "hosts" / host


def load_installation(host: str) -> Installation | None:
    path = record_file(host)
    try:
        data = json.loads(path.read_bytes())
        return Installation(
            host=host,
            config=Path(data["config"]),
            folders=tuple(map(Path, data["folders"])),
            command=tuple(data["command"]),
            files=tuple(map(Path, data["files"])),
            edits=tuple(Edit(**edit | {"path": Path(edit["path"])}) for edit in data["edits"]),
            created=tuple(map(Path, data["created"])),
            library=data["library"] and Path(data["library"]),
            version=int(data.get("version", 1)),
        )
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise UpkinError(
            f"{path} is damaged. Delete it and run `upkin install {host}` again."
        ) from error


def outdated_installations() -> list[Installation]:
    """Those that an earlier release made. A damaged record is for its own gallery to report."""
    found = []
    for record in record_file("*").parent.glob("*.json"):
        with contextlib.suppress(UpkinError):
            found.append(load_installation(record.stem))
    return [each for each in found if each and each.version < VERSION]


def own_command(*, from_flatpak: bool = False) -> tuple[str, ...]:
    """How another program starts this very Upkin, whatever its PATH and working folder."""
    # Hosts run commands in the photo's folder. Without -P, a numpy.py lying there would be run.
    command: tuple[str, ...] = (sys.executable, "-P", "-m", "upkin")
    if os.environ.get("UPKIN_HOME"):
        if sys.platform == "win32":
            command = (*command[:2], "-c", _WITH_HOME, str(state_folder()))
        else:
            command = ("env", f"UPKIN_HOME={state_folder()}", *command)
    return ("flatpak-spawn", "--host", *command) if from_flatpak else command


def without_console(command: Sequence[str]) -> list[str]:
    """`own_command` on Windows, for a menu or a service, which should open no window."""
    return [str(Path(command[0]).with_name("pythonw.exe")), *command[1:]]


def python_of(command: Sequence[str]) -> str:
    return command[command.index("-P") - 1]
