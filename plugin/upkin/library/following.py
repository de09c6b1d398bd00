"""What it takes to follow a library from outside: which folders it has, and whether it changed."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path

from upkin.core.locations import state_folder
from upkin.library import index, journal
from upkin.library.index import Index
from upkin.photos.walk import outermost


def scanned_folders(found: Index) -> list[Path]:
    """The outermost of the folders that scans were given."""
    return list(map(Path, json.loads(found.fact("folders") or "[]")))


def note_scanned(found: Index, folders: Iterable[Path]) -> None:
    known = scanned_folders(found)
    if new := [each for each in folders if not any(map(each.is_relative_to, known))]:
        with found.transaction():
            _store(found, outermost([*scanned_folders(found), *new]))


def forget_scanned(found: Index, folder: Path) -> None:
    with found.transaction():
        _store(found, [each for each in scanned_folders(found) if each != folder])


def change_stamp() -> str:
    """Differs after any commit to the index or the journal. It opens neither."""
    marks = []
    for name in (index.FILE_NAME, journal.FILE_NAME):
        for path in (state_folder() / name, state_folder() / f"{name}-wal"):
            with contextlib.suppress(OSError):
                if (stat := path.stat()).st_size:  # a reader leaves an empty log
                    marks.append(f"{stat.st_size:x}.{stat.st_mtime_ns:x}")
    return "-".join(marks)


def _store(found: Index, folders: Iterable[Path]) -> None:
    found.set_fact("folders", json.dumps(sorted(map(str, folders))))
