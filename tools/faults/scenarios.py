"""The commands that are killed, each with what comes before it. Add one by adding a line.

A scenario starts in a folder whose `photos` holds 0.jpg to 3.jpg, each a quarter turn further from
upright, with `copy of 0.jpg` and `copy of 3.jpg`. Upkin's own files are in `home`.
"""

import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tools.options import CHECKOUT

Command = tuple[str, ...]


class Scenario(NamedTuple):
    before: tuple[Command | Callable[[Path], None], ...]
    """Commands, and functions that take the folder of photos."""
    command: Command
    after: tuple[Command, ...] = ()
    """For work that a killed command leaves to the next scan. The unbroken run gets these too."""


def _rearrange(photos: Path) -> None:
    """Move without the sidecar, delete, and remove a tag."""
    (photos / "moved").mkdir()
    (photos / "1.jpg").rename(photos / "moved" / "1.jpg")
    (photos / "copy of 0.jpg").unlink()
    (photos / "2.jpg.xmp").unlink(missing_ok=True)


def _renumber(photos: Path) -> None:
    """Edit one photo's metadata, rename all in a chain without their sidecars, and swap two."""
    data = (photos / "2.jpg").read_bytes()
    (photos / "2.jpg").write_bytes(data[:2] + b"\xff\xfe\0\3!" + data[2:])
    for old, new in ("34", "23", "12", "01", "2x", "32", "x3"):
        (photos / f"{old}.jpg").rename(photos / f"{new}.jpg")


def _as_release_1_left_it(photos: Path) -> None:
    stored, home = CHECKOUT / "tests" / "stored" / "1", photos.with_name("home")
    shutil.rmtree(photos)
    shutil.copytree(stored / "photos", photos)
    home.mkdir()
    then, now = (f"X'{os.fsencode(folder).hex().upper()}" for folder in ("/photos", photos))
    for name in ("index", "journal"):
        with closing(sqlite3.connect(home / f"{name}.db")) as database:
            database.executescript((stored / f"{name}.sql").read_text().replace(then, now))


def _empty_the_journal(photos: Path) -> None:
    (photos.with_name("home") / "journal.db").write_bytes(b"")


_SCAN = ("scan", "photos", "--xmp")
_APPLY = ("apply", "photos")
_UNDO = ("undo", "photos")

SCENARIOS = {
    "scan": Scenario((), _SCAN),
    "scan after changes": Scenario((_SCAN, _rearrange), _SCAN),
    "scan after renames": Scenario((_SCAN, _APPLY, _renumber), _SCAN),
    "migration": Scenario((_as_release_1_left_it,), _SCAN),
    "watch": Scenario((), ("watch", "photos", "--xmp")),
    "apply": Scenario((_SCAN,), _APPLY),
    "undo": Scenario((_SCAN, _APPLY), _UNDO),
    "apply --embed": Scenario((_SCAN,), (*_APPLY, "--embed")),
    "undo --run": Scenario((_SCAN, (*_APPLY, "--embed")), ("undo", "--run", "1"), (_SCAN,)),
    "restoring the journal": Scenario((_SCAN, _APPLY, _empty_the_journal), _UNDO),
}
