"""Running a watcher until it is stopped, and starting it afresh when its set-up changes."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from upkin.core.errors import IndexDamagedError, UpkinError
from upkin.core.locations import settings_file
from upkin.core.manifest import Manifest, reload_manifest
from upkin.core.progress import Progress
from upkin.core.settings import Settings
from upkin.hosts.registry import watched_folders
from upkin.indexing.scan import Stages, resolve_roots
from upkin.library.backups import is_filled
from upkin.library.watcher_lock import sole_watcher
from upkin.photos.paths import canonical
from upkin.photos.walk import outermost
from upkin.setup.installer import upgrade
from upkin.sync.views import Views
from upkin.watch.timing import Timing
from upkin.watch.watcher import Watcher

if TYPE_CHECKING:
    from upkin.api.following import Following

_TICKS_AFTER_A_FAILURE = 15


@dataclass(frozen=True)
class _Setup:
    settings: Settings
    roots: list[Path]
    hosts: list[tuple[str, bool]]
    manifest: Manifest


def watch(
    library: "Following",
    folders: Sequence[Path],
    progress: Progress,
    *,
    timing: Timing | None = None,
    stop: threading.Event | None = None,
) -> None:
    """Follow `folders`, or else those of the settings and the hosts, until `stop` is set."""
    named = resolve_roots(folders)
    if files := [path for path in named if not path.is_dir()]:
        raise UpkinError(f"{files[0]} is not a folder. Name the folder that holds it.")
    timing, stop = timing or Timing(), stop or threading.Event()

    def current() -> _Setup:
        manifest, settings = reload_manifest(), library.settings()
        roots = outermost(map(canonical, named or [*settings.folders, *watched_folders()]))
        return _Setup(
            settings, roots, [(h.name, h.installed) for h in Views.load().hosts], manifest
        )

    setup = current()
    # A gallery that has yet to be started has no collection, but it will.
    if not setup.roots and not any(installed for _, installed in setup.hosts):
        raise UpkinError(
            f'No folder to watch. Name one, or add folders = ["~/Pictures"] to {settings_file()}.'
        )
    with sole_watcher():
        while not stop.is_set():
            try:
                with library.stages(setup.roots, settings=setup.settings) as stages:
                    stages.warm_up()
                    progress.note(f"Watching {', '.join(map(str, setup.roots)) or 'no folder yet'}")
                    setup = _follow(stages, setup, current, progress, timing, stop)
            except IndexDamagedError as error:
                progress.note(str(error))


def lower_priority() -> None:
    """Give way to everything else, for the processor and the disk. Workers inherit this."""
    process = psutil.Process()
    with contextlib.suppress(psutil.Error, OSError):
        if sys.platform == "win32":
            process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            process.nice(max(process.nice(), 10))
        if sys.platform == "linux":
            process.ionice(psutil.IOPRIO_CLASS_BE, 7)


def _follow(
    stages: Stages,
    setup: _Setup,
    current: Callable[[], _Setup],
    progress: Progress,
    timing: Timing,
    stop: threading.Event,
) -> _Setup:
    """Watch until stopped or in need of a fresh start, and return the set-up for that."""
    files = stages.library.index.database.path, stages.library.journal.database.path
    opened = {file: file.stat() for file in files}
    watcher = Watcher(stages, timing, progress)
    try:
        while not stop.is_set():
            if not all(is_filled(f) and os.path.samestat(opened[f], f.stat()) for f in files):
                break  # another command found one damaged, or the user deleted it
            try:
                if (now := current()) != setup:
                    return now
            except UpkinError as error:
                progress.problem(f"{error} Watching goes on with the settings as they were.")
            upgrade()  # which may have waited for a gallery to close
            stages.views.reload()
            watcher.tend()
            next_tick = time.monotonic() + timing.tick
            while (left := next_tick - time.monotonic()) > 0 and not stop.is_set():
                watcher.step(left)
    except UpkinError as error:
        progress.problem(str(error))
        stop.wait(_TICKS_AFTER_A_FAILURE * timing.tick)
    finally:
        watcher.stop()
    return setup
