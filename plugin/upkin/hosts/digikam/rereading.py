"""Making digiKam reread a photo whose sidecar we change, at no cost to what the user has set."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from upkin.core.errors import SidecarChangedError, SidecarError, UpkinError
from upkin.core.locations import private_folder
from upkin.hosts.digikam.gallery import Digikam
from upkin.hosts.digikam.held import WINDOW, Held, is_at, read_held
from upkin.hosts.digikam.last_undos import note_undone
from upkin.hosts.digikam.losses import Losses
from upkin.hosts.digikam.settings import SAVED
from upkin.hosts.digikam.withdrawal import note_withdrawn, open_sidecar
from upkin.metadata.sidecar_names import find_sidecar


@contextlib.contextmanager
def rereading(view: Digikam, photo: Path) -> Iterator[None]:
    with _as_sidecar_error(photo):
        concerned = view.address(str(photo.parent), photo.name) and photo.is_file()
    if not concerned:
        yield
        return
    with _as_sidecar_error(photo):
        held, place, before = _held(view, photo), find_sidecar(photo), open_sidecar(photo)
        times = [path.stat().st_mtime for path in (photo, place.read) if path]
        # digiKam may have passed over a sidecar that several files share.
        current = [max(times)] if place.read == place.write else [max(times), times[0]]
        # Until digiKam has seen the files as they are, its database is not the later word.
        if held and any(is_at(held.modified, time) for time in current):
            _keep_values(view, photo, held, max(times))
    yield
    _stand_out(place.write, max(times), held)
    if view.installed:
        after = open_sidecar(photo).fields
        note_withdrawn((before.written | before.fields.tags) - after.tags)
        if before.fields.orientation and before.fields.orientation != after.orientation:
            note_undone(photo, before.fields.orientation.strip())


def before_turning_on(view: Digikam) -> list[str]:
    """Once rereading is on, digiKam rereads each photo with a sidecar that is new to it."""
    if view.settings.rereads or not view.database:
        return []
    for photo, sidecar in _with_sidecars(view):
        held = _held(view, photo)
        if not held or is_at(held.modified, max(photo.stat().st_mtime, sidecar.stat().st_mtime)):
            continue
        losses = Losses(photo, sidecar, held, _saved(view, held))
        if lost := losses.users_own() + ["keywords"] * bool(losses.keywords()):
            raise UpkinError(
                f"Nothing was installed. Upkin needs digiKam to read sidecars, and digiKam would "
                f"then lose the {lost[0]} of {photo}, which is in its database but not in that "
                "photo's sidecar. In digiKam, turn on writing to sidecars under Settings, "
                "Configure digiKam, Metadata. Then run Tools, Maintenance, Sync Metadata and "
                "Database, from database to image metadata, and install again."
            )
    backup = private_folder("hosts", view.name) / view.database.path.name
    for ending in ("", "-wal"):
        if os.path.exists(f"{view.database.path}{ending}"):
            shutil.copyfile(f"{view.database.path}{ending}", f"{backup}{ending}")
    return [f"Kept a copy of digiKam's database as {backup}"]


@contextlib.contextmanager
def _as_sidecar_error(photo: Path) -> Iterator[None]:
    """Not knowing what is at stake costs this photo its sidecar change, and no more."""
    try:
        yield
    except SidecarError:
        raise
    except (UpkinError, OSError) as error:
        raise SidecarError(f"will not change the sidecar of {photo}: {error}") from error


def _keep_values(view: Digikam, photo: Path, held: Held, latest: float) -> None:
    place = find_sidecar(photo)
    wiped = SAVED if view.settings.clears else _saved(view, held)
    losses = Losses(photo, place.read, held, wiped)
    if keywords := losses.keywords():
        raise SidecarError(
            f"will not change the sidecar of {photo}: digiKam would then lose the keyword "
            f"{keywords[0]}, which it has not written yet; in digiKam, choose Item, Write Metadata "
            "to File"
        )
    if properties := losses.properties():
        open_sidecar(photo).keep_for_user(properties)
        _stand_out(place.write, latest, held)
        raise SidecarChangedError(f"digiKam's values have just been saved in {place.write}")


def _saved(view: Digikam, held: Held) -> frozenset[str]:
    return view.settings.saved if held.version_8 else frozenset()


def _stand_out(sidecar: Path, latest: float, held: Held | None) -> None:
    """digiKam misses a sidecar that is not clearly newer than the photo and the sidecar before."""
    with contextlib.suppress(OSError):
        stat = sidecar.stat()
        time = max(stat.st_mtime, latest + WINDOW + 0.1)
        while held and is_at(held.modified, time):
            time += WINDOW
        if time != stat.st_mtime:
            os.utime(sidecar, (stat.st_atime, time))


def _held(view: Digikam, photo: Path) -> Held | None:
    address = view.address(str(photo.parent), photo.name)
    if not view.database or not address:
        return None
    return view.database.read(lambda connection: read_held(connection, address))


def _with_sidecars(view: Digikam) -> Iterator[tuple[Path, Path]]:
    for root in view.collections.values():
        for folder, _, names in os.walk(root):
            present = set(names)
            for name in names:
                stem = name.rpartition(".")[0] if view.settings.short_names else name
                if f"{stem}.xmp" in present and os.path.exists(photo := Path(folder, name)):
                    yield photo, Path(folder, f"{stem}.xmp")
