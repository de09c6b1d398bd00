"""Removing all that Upkin ever wrote."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from upkin.core.errors import PhotoError, SidecarChangedError, SidecarError, UpkinError
from upkin.core.locations import cache_folder, settings_file, state_folder
from upkin.core.manifest import load_manifest
from upkin.core.orientation import Orientation
from upkin.core.progress import Progress
from upkin.core.wording import count
from upkin.hosts.darktable.cleanup import leave_cleanup_script
from upkin.hosts.digikam import setup as digikam
from upkin.hosts.digikam.gallery import Digikam
from upkin.hosts.installation import load_installation
from upkin.library import index, journal
from upkin.library.photo import Change, LastSeen
from upkin.library.storage import Storage, open_storage
from upkin.library.watcher_lock import watcher_is_running
from upkin.metadata.sidecar import Sidecar
from upkin.metadata.sidecar_names import SidecarPlace, find_sidecar, sidecar_names
from upkin.photos.content import content_key
from upkin.photos.walk import Excludes, Listing, has_entries, list_folder
from upkin.setup import installer
from upkin.setup.service.control import remove_service
from upkin.sync import embed
from upkin.sync.views import Views
from upkin.tidying.places import aside_folder_of

_OWN_FILES = (
    f"{index.FILE_NAME}*",
    f"{journal.FILE_NAME}*",
    "create.lock",
    "sidecars.format-*",
    "tidy.*",
    "watch.*",
)


class PurgePlan(NamedTuple):
    turns: int
    """How many turns Upkin has applied."""
    out_of_reach: list[str]
    """A line for each folder with turns or sidecars of ours that cannot be reached now."""


def plan() -> PurgePlan:
    _require_hosts_closed()
    with open_storage() as library:
        return PurgePlan(len(library.journal.turns()), _out_of_reach(library))


def purge(progress: Progress, *, keep_turns: bool, force: bool = False) -> bool:
    """Returns whether all is gone. If not, the index and the journal stay for a second run.

    With `force`, what is out of reach is given up.
    """
    _require_hosts_closed()
    for line in remove_service():
        progress.note(line)
    if watcher_is_running():
        raise UpkinError("A watcher is running, and would write the tags again. Stop it first.")
    with open_storage() as library:
        unrestored = [] if keep_turns else _restore_files(library)
        undoing = {} if keep_turns else undoing_in_hosts(library)
        undone = [] if keep_turns else library.journal.turns()
        out_of_reach = [] if force else _out_of_reach(library)
        cleaned, problems = clean_sidecars(library, keep_turns=keep_turns)
        problems += unrestored
        aside = {aside_folder_of(each.moved_to) for each in library.journal.aside.in_state("aside")}
        digikam.purge(Digikam(load_installation("digikam")), undone)
    for problem in (*out_of_reach, *problems):
        progress.problem(problem)
    progress.note(f"Cleaned or removed {count(cleaned, 'sidecar')}.")
    if out_of_reach:
        progress.note(
            "Plug in the drives, scan the folders that these photos are in now, and run upkin "
            "purge again. If they are gone for good, add --force."
        )
    if out_of_reach or problems:
        progress.note("The index and the journal are kept, so that upkin purge can finish.")
        return False
    darktable = load_installation("darktable")
    lines = [line for host in installer.SETUPS for line in installer.uninstall(host)]
    for line in dict.fromkeys(
        (*lines, *leave_cleanup_script(darktable, undoing), *digikam.backup_notes())
    ):
        progress.note(line)
    remove_own_files()
    for folder in sorted(aside):
        progress.note(f"The photos that were set aside are still in {folder}.")
    progress.note("Removed the index, the journal, the settings and the model.")
    return True


def _restore_files(library: Storage) -> list[str]:
    """Take out the turns that were written into files. Returns the failures."""
    views, problems = Views.load(), []
    embed.finish_interrupted(library, views)
    for path in sorted({step.path for step in library.journal.history.steps_of_kind(embed.KIND)}):
        try:
            if photo := library.index.photos.at(path):
                embed.take_back_all(library, views, photo.id, dry_run=False)
        except PhotoError as error:
            problems.append(f"{path}: {error}")
    return problems


def _out_of_reach(library: Storage) -> list[str]:
    departures, views = library.index.departures, Views.load()
    away = {
        folder
        for folder in library.journal.written_folders()
        if not os.path.isdir(folder) or (not has_entries(folder) and departures.any_in(folder))
    }
    moved = {
        photo.path
        for photo in library.index.photos.with_tags()
        if photo.last_seen.sidecar and not (photo.path.exists() or find_sidecar(photo.path).read)
    }
    for content, turn in library.journal.turns_by_content():
        if turn.state != "left behind" and views.view(turn.path).orientation != turn.after:
            with contextlib.suppress(PhotoError):
                if content_key(turn.path) == content:
                    continue  # the photo is there, and the turn is not
            moved.add(turn.path)
    moved -= {Path(each.path) for each in library.journal.aside.in_state("aside", "trashed")}
    lines = [
        f"{folder} is not there or is empty, so its sidecars cannot be cleaned."
        for folder in sorted(away)
    ]
    for folder, paths in groupby(
        sorted(moved, key=lambda path: (path.parent, path)), lambda path: path.parent
    ):
        if folder not in away:
            first, *others = paths
            more = f", and so have {len(others):,} more beside it" if others else ""
            lines.append(f"{first} has moved or gone with its tags or its turn{more}.")
    return lines


def _require_hosts_closed() -> None:
    for host in installer.SETUPS:
        if installation := load_installation(host.name):
            host.application.require_closed(installation.config)


def undoing_in_hosts(library: Storage) -> dict[Path, Change]:
    """What takes back our turns in hosts that own their photos, where they still stand."""
    views = Views.load()
    return {
        turn.path: Change(
            turns=True,
            orientation=Orientation.from_exif(turn.field_before) if turn.field_before else None,
        )
        for turn in library.journal.turns()
        if turn.owner and views.view(turn.path).orientation == turn.after
    }


def clean_sidecars(library: Storage, *, keep_turns: bool) -> tuple[int, list[str]]:
    """Take our tags and fields out of every sidecar. Returns how many changed, and the failures.

    Sidecars that only we filled go altogether, unless they hold a turn that is kept.
    """
    turns = [] if keep_turns else library.journal.turns_by_content()
    to_undo = {turn.path: turn for _, turn in turns if not turn.owner}
    cleaned: set[Path] = set()
    # A folder may have been renamed since we wrote to it, with its sidecars.
    folders = {*map(str, library.journal.written_folders()), *library.index.photos.folders()}
    problems, views = [], Views.load()
    with library.index.transaction():
        for folder in sorted(folders):
            listing = list_folder(folder, Excludes(()))
            quiet = views.rereads_sidecars(folder)
            for leftover in listing.leftovers:
                os.unlink(leftover)
            for photo, sidecar in _sidecars(listing):
                try:
                    try:
                        changed = _release(photo, sidecar, to_undo.get(photo), quiet)
                    except SidecarChangedError:
                        changed = _release(photo, sidecar, to_undo.get(photo), quiet)
                    cleaned.update([photo] if changed else [])
                except SidecarError as error:
                    problems.append(str(error))
        # Should the purge not finish, a scan must not take any of this for the user's doing.
        for known in filter(None, map(library.index.photos.at, cleaned)):
            library.index.photos.set_last_seen(known.id, LastSeen())
        with library.journal.database.transaction():
            for content, turn in turns:
                if turn.path in cleaned and not turn.owner:
                    library.journal.replace_turn(content, turn, None)
    return len(cleaned), problems


def remove_own_files() -> None:
    """The index, the journal, the settings and the model. `UPKIN_HOME` may hold other things."""
    folder = state_folder()
    index.discard_index(folder)
    for path in (settings_file(), *(path for name in _OWN_FILES for path in folder.glob(name))):
        path.unlink(missing_ok=True)
    shutil.rmtree(cache_folder(), ignore_errors=True)
    for emptied in (folder / "hosts", folder / "service", folder, settings_file().parent):
        with contextlib.suppress(OSError):
            emptied.rmdir()


def _sidecars(listing: Listing) -> Iterator[tuple[Path, Path]]:
    """Each sidecar, with a photo that it belongs to or once did."""
    photos = {name: photo for photo in listing.photos for name in sidecar_names(photo)}
    for name in sorted(listing.sidecars):
        sidecar = Path(listing.folder, name)
        yield sidecar.with_name(photos.get(name, sidecar.stem)), sidecar


def _release(photo: Path, path: Path, turn: journal.Turn | None, quiet: bool) -> bool:
    try:
        sidecar = Sidecar.open(photo, SidecarPlace(path, path), load_manifest().tags.root)
    except SidecarError:
        if turn or (path.is_file() and b"upkin" in path.read_bytes()):
            raise
        return False  # broken, but none of our business
    orientation = sidecar.fields.orientation
    if turn and orientation == str(turn.after.value):
        orientation = turn.field_before
    if sidecar.darktable or not (sidecar.is_marked or orientation != sidecar.fields.orientation):
        return False
    sidecar.release(orientation, quiet=quiet)
    return True
