"""Choosing a folder and scanning it."""

import contextlib
import os
from typing import NamedTuple

import platformdirs
import psutil
from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from upkin.core.wording import count
from upkin.photos.names import is_photo
from upkin.review.answers import Outcome, sheet
from upkin.review.jobs import Job
from upkin.review.services import asked_path, asked_start, counts, library, services
from upkin.review.wording import short

PAGE_SIZE = 100
_MOST_FOLDERS = 500
_DRIVES = ("/media/", "/run/media/", "/mnt/", "/Volumes/")

blueprint = Blueprint("folders", __name__, url_prefix="/folders")


class _Listing(NamedTuple):
    folder: str
    parent: str | None
    folders: list[tuple[str, str]]
    """Name and path."""
    more: int
    photos: int


@blueprint.get("/choose")
def choose() -> ResponseReturnValue:
    places, settings = _places(), library().settings()
    downloads = settings.engine == "full" and not settings.weights and not counts().photos
    return sheet("choose_folder", _list(_asked_folder(places[0][1])), places, downloads)


@blueprint.post("/scan")
def scan() -> Outcome:
    folder, photos = _asked_folder(), library()

    def work(job: Job) -> Outcome:
        problems = [record.sidecar_error for record in photos.scan(folder, progress=job)]
        found = job.statuses
        message = f"Scanned {count(found.total(), 'photo')} in {short(folder)}"
        message += f": {found['turn']:,} to turn." if found["turn"] else "."
        return Outcome(message, problems=list(filter(None, problems)))

    return services().jobs.start(f"Scanning {short(folder)}", "scan", work)


@blueprint.get("/forget")
def ask_forget() -> ResponseReturnValue:
    return sheet("forget", asked_path("at"))


@blueprint.post("/forget")
def forget() -> Outcome:
    folder, photos = asked_path("at"), library()

    def work(job: Job) -> Outcome:
        return Outcome(f"{count(photos.forget_folder(folder), 'photo')} left the lists.")

    return services().jobs.start(f"Forgetting {short(folder)}", "scan", work)


@blueprint.get("/unreadable")
def unreadable() -> str:
    page = library().list_unreadable(start=asked_start(), size=PAGE_SIZE)
    return render_template("unreadable.html", page=page)


def _asked_folder(otherwise: str = "") -> str:
    # A path that is pasted from a file manager may come in quotes.
    typed = os.path.expanduser(request.args.get("typed", "").strip().strip('"'))
    path = typed or asked_path("at") or otherwise
    if not os.path.isabs(path) or not os.path.isdir(path):
        abort(404, f"There is no folder {path}. Give its whole path.")
    return os.path.normpath(path)


def _places() -> list[tuple[str, str]]:
    """Where photos usually are."""
    places = [("Pictures", platformdirs.user_pictures_dir()), ("Home", os.path.expanduser("~"))]
    mounts = [partition.mountpoint for partition in psutil.disk_partitions()]
    drives = [mount for mount in mounts if mount.startswith(_DRIVES) or mount[1:2] == ":"]
    places += [(os.path.basename(drive) or drive, drive) for drive in drives]
    return [place for place in places if os.path.isdir(place[1])] or [("Top", os.sep)]


def _list(folder: str) -> _Listing:
    folders, photos = [], 0
    with os.scandir(folder) as entries:
        for entry in entries:
            with contextlib.suppress(OSError):
                if entry.name.startswith("."):
                    continue
                if entry.is_dir():
                    folders.append((entry.name, entry.path))
                else:
                    photos += is_photo(entry.name)
    folders.sort(key=lambda each: each[0].casefold())
    parent = os.path.dirname(folder)
    more = max(0, len(folders) - _MOST_FOLDERS)
    return _Listing(
        folder, parent if parent != folder else None, folders[:_MOST_FOLDERS], more, photos
    )
