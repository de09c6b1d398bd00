"""Upkin's share of each gallery's menu entries, in a small library and in one of 100,000.

The galleries are the tests' stand-ins, which hold the real photos. What a gallery itself takes to
start the command and to draw the result is left out.
"""

import os
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from unittest import mock

import upkin
from tests.hosts.darktable.stand_in import StandIn as Darktable
from tests.hosts.digikam.stand_in import StandIn as Digikam
from tools.benchmark.made_library import LARGE, MadeLibrary, made_libraries
from tools.benchmark.running import FLOORS, UPKIN, wall_time
from tools.options import Options
from tools.tables import print_table
from upkin.core.manifest import Action, load_manifest
from upkin.hosts.installation import Installation
from upkin.hosts.places import xdg_config
from upkin.review.address import stop_review

_ROUNDS = 5
_FLOOR_OF = {"similar": "numpy", "copies": "SQLite", "split": "OpenCV", "review": "SQLite"}

_Choose = Callable[[Action, Path], float]
"""Chooses an entry for a photo, and gives the seconds that it took."""


def run(options: Options) -> None:
    columns = {
        host: [_measure(made, host, set_up(made)) for made in made_libraries(options)]
        for host, set_up in _GALLERIES.items()
    }
    rows = []
    for action in load_manifest().actions_in("geeqie"):
        name = _FLOOR_OF.get(action.command, "exiv2")
        floor = [sys.executable, "-c", FLOORS[name]]
        seconds = median(wall_time(floor) for _ in range(_ROUNDS))
        cells = (
            " / ".join(f"{1000 * size[action.id]:.0f}" for size in sizes)
            for sizes in columns.values()
        )
        rows.append((action.label, *cells, f"{name}: {1000 * seconds:.0f}"))
    print_table(
        f"Milliseconds on the clock in a small library / at {LARGE:,}, median of {_ROUNDS}",
        ("", *columns, "Floor"),
        rows,
    )


def _measure(made: MadeLibrary, host: str, choose: _Choose) -> dict[str, float]:
    """Setting aside is timed up to its question. The review page starts anew each time."""
    photos = {"copies": made.spare, "tidy": made.spare, "split": made.page}
    times = defaultdict(list)
    for _ in range(_ROUNDS):
        for action in load_manifest().actions_in("geeqie"):
            times[action.id].append(choose(action, photos.get(action.command, made.sideways)))
            stop_review()
        with upkin.Library() as library:
            library.undo_run()  # the split
            library.reset(made.sideways)
        (made.home / "hosts" / host / "question").unlink(missing_ok=True)
    return {name: median(each) for name, each in times.items()}


def _with_a_command(host: str, made: MadeLibrary) -> _Choose:
    (programs := made.home / "bin").mkdir()
    for name in ("geeqie", "notify-send", "browser"):
        (programs / name).symlink_to(shutil.which("true") or "")
    os.environ |= {"PATH": f"{programs}:{os.environ['PATH']}", "BROWSER": "browser"}
    return lambda action, photo: wall_time([*UPKIN, "action", action.id, "--host", host, photo])


def _geeqie(made: MadeLibrary) -> _Choose:
    Installation("geeqie", xdg_config() / "geeqie", (made.real,)).save()
    upkin.Library().scan(made.real)
    return _with_a_command("geeqie", made)


def _digikam(made: MadeLibrary) -> _Choose:
    gallery = Digikam(xdg_config(), made.real)
    for photo in made.real.rglob("*.jpg"):
        gallery.add(photo)
    Installation("digikam", xdg_config(), library=gallery.path).save()
    upkin.Library().scan(made.real)
    return _with_a_command("digikam", made)


def _darktable(made: MadeLibrary) -> _Choose:
    gallery = Darktable()
    images = {photo: gallery.add(photo) for photo in made.real.rglob("*.jpg")}
    gallery.run("catch-up")
    _with_a_command("darktable", made)

    def choose(action: Action, photo: Path) -> float:
        took = []
        with mock.patch(
            "upkin.menus.darktable.answer.answer",
            lambda ask: took.append(wall_time([*UPKIN, "darktable", ask])),
        ):
            gallery.run(action.command, (images[photo], photo))
        return took[0]

    return choose


_GALLERIES = {"darktable": _darktable, "digikam": _digikam, "geeqie": _geeqie}
