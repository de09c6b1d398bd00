"""Copies of the journal, which nothing can rebuild, and going back to one."""

import logging
import shutil
import time
from datetime import date, datetime
from itertools import pairwise
from pathlib import Path

from upkin.library.database import Database, is_sound, locked

log = logging.getLogger(__name__)

KEPT = 7
"""The latest, and the last of each of the days before it on which the journal changed."""
SMALL = 4_000_000
"""A journal of up to this many bytes takes a few milliseconds to copy or to check."""
_FEW_ROWS = 100
_PAUSE = 600
"""Seconds between backups of a larger journal, as long as only a few rows change at a time."""


def back_up(journal: Database, changed_rows: int) -> None:
    """A journal that turns out to be damaged raises SQLite's error, and replaces no backup."""
    with locked(journal.path):
        latest, *older = _rotating(journal.path)
        made = latest.stat().st_mtime if latest.exists() else None
        large = journal.path.stat().st_size > SMALL
        if made and large and changed_rows <= _FEW_ROWS and time.time() - made < _PAUSE:
            return
        if made and date.fromtimestamp(made) != date.today():
            for newer, next_older in reversed(list(pairwise([latest, *older]))):
                if newer.exists():
                    newer.replace(next_older)
        journal.execute("PRAGMA wal_checkpoint(PASSIVE)")  # or closing it would make it newer
        journal.back_up(latest, check=True)


def is_behind(path: Path) -> bool:
    """Whether the journal has changed since its last backup, as after a command was killed."""
    latest = _rotating(path)[0]
    made = latest.stat().st_mtime_ns if latest.exists() else 0
    return any(
        is_filled(file) and file.stat().st_mtime_ns > made for file in (path, Path(f"{path}-wal"))
    )


def restore(path: Path) -> bool:
    """Put the newest sound backup in place of a journal that is missing, empty or damaged."""
    candidates = [*_rotating(path), *sorted(path.parent.glob(f"{path.name}.format-?"))[::-1]]
    if not any(map(Path.exists, candidates)):
        return False
    with locked(path):
        if is_filled(path) and is_sound(path):
            return True  # another command has just restored it
        backup = next((each for each in candidates if is_filled(each) and is_sound(each)), None)
        if backup is None:
            return False
        fault = "empty" if path.exists() else "missing"
        if is_filled(path):
            aside = path.with_name(f"{path.name}.damaged")
            fault = f"damaged, and is now {aside.name}"
            for ending in ("", "-wal"):
                if Path(f"{path}{ending}").exists():
                    Path(f"{path}{ending}").replace(f"{aside}{ending}")
        for ending in ("-wal", "-shm"):
            Path(f"{path}{ending}").unlink(missing_ok=True)
        Path(shutil.copy(backup, f"{path}.partial")).replace(path)
    log.warning(
        "%s, which holds your decisions, was %s. It has been restored from its backup of %s.",
        *(path, fault, f"{datetime.fromtimestamp(backup.stat().st_mtime):%Y-%m-%d %H:%M}"),
    )
    return True


def is_filled(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def _rotating(path: Path) -> list[Path]:
    return [path.with_name(f"{path.name}.backup-{number}") for number in range(1, KEPT + 1)]
