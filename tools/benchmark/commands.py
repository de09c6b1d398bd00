"""Each command and its method, on one photo in a small library and in one of 100,000.

A command's floor is a Python that starts and does the least that the job takes. A method's is
itself in the small library.
"""

import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import upkin
from tools.benchmark.made_library import LARGE, MadeLibrary, made_libraries
from tools.benchmark.running import FLOORS, UPKIN, wall_time
from tools.benchmark.scan import camera_files
from tools.options import Options
from tools.tables import print_table

_ROUNDS = 7


class _Job(NamedTuple):
    name: str
    floor: str
    words: Sequence[str | Path]
    method: Callable[[], object]


def run(options: Options) -> None:
    (floors, few, few_calls), (_, many, many_calls) = (
        _measure(made, camera_files(options)) for made in made_libraries(options)
    )
    rows = [
        (
            name,
            *(f"{1000 * each[name]:.0f}" for each in (few, many)),
            f"{many[name] / seconds:.1f}× {floor}",
            *(f"{1000 * each[name]:.0f}" for each in (few_calls, many_calls)),
        )
        for name, (floor, seconds) in floors.items()
    ]
    print_table(
        f"Milliseconds on the clock, median of {_ROUNDS}",
        ("", "Command", f"… at {LARGE:,}", "Against", "Warm method", f"… at {LARGE:,}"),
        rows,
    )


def _measure(
    made: MadeLibrary, camera: Sequence[Path]
) -> tuple[dict[str, tuple[str, float]], dict[str, float], dict[str, float]]:
    """By job: its floor with that one's seconds, the command's seconds, and the method's."""
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    floors = {}
    with upkin.Library() as library:
        library.similar(camera[0])  # loads the model
        for number in range(_ROUNDS):
            photo = camera[2 * number]
            for job in _jobs(library, made, photo):
                floors[job.name] = job.floor
                least = [sys.executable, "-c", FLOORS[job.floor], str(photo)]
                times["floor", job.name].append(wall_time(least))
                times["command", job.name].append(wall_time([*UPKIN, *job.words]))
            for job in _jobs(library, made, camera[2 * number + 1]):
                started = time.perf_counter()
                job.method()
                times["method", job.name].append(time.perf_counter() - started)
    floor, command, method = (
        {name: median(times[way, name]) for name in floors}
        for way in ("floor", "command", "method")
    )
    return {name: (floors[name], floor[name]) for name in floors}, command, method


def _jobs(library: upkin.Library, made: MadeLibrary, camera: Path) -> Iterator[_Job]:
    """In an order that leaves the library as it was, but for one more camera file."""
    sideways, keeper, spare = made.sideways, made.keeper, made.spare
    yield _Job("`orient`", "pHash", ["orient", camera], lambda: library.orient(camera))
    yield _Job("`similar`, new", "pHash", ["similar", camera], lambda: library.similar(camera))
    new = Path(shutil.copyfile(camera, keeper.with_name(camera.name)))
    yield _Job("`scan`", "pHash", ["scan", new.parent], lambda: library.scan(new.parent))
    yield _Job("`similar`, indexed", "numpy", ["similar", new], lambda: library.similar(new))
    yield _Job("`groups PHOTO`", "SQLite", ["groups", spare], lambda: library.groups(spare))
    yield _Job("`groups`, all", "SQLite", ["groups"], library.groups)
    yield _Job("`apply`", "exiv2", ["apply", sideways], lambda: library.apply(sideways))
    yield _Job("`undo`", "exiv2", ["undo", sideways], lambda: library.undo(sideways))
    yield _Job("`reset`", "exiv2", ["reset", sideways], lambda: library.reset(sideways))
    yield _Job("`turn`", "exiv2", ["turn", "left", new], lambda: library.turn("left", new))
    yield _Job("`undo --last`", "exiv2", ["undo", "--last"], library.undo_run)
    yield _Job("`keep`", "exiv2", ["keep", spare], lambda: library.keep(spare))
    library.undo_run()
    both = [keeper, spare]
    yield _Job("`tidy`", "exiv2", ["tidy", *both, "--yes"], lambda: library.tidy(both))
    assert not spare.exists()
    library.undo_run()
    yield _Job("`split`", "OpenCV", ["split", made.page], lambda: library.split(made.page))
    library.undo_run()
    yield _Job("`history`", "SQLite", ["history"], library.history)
    yield _Job("`doctor`", "OpenCV", ["doctor"], library.doctor)
