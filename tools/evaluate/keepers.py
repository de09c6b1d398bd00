"""Keepers, spares and best frames, through real scans.

Each kind of derived file is scanned with the originals alone, all in one folder under random names
and times. `PHOTOS=20` in the environment takes fewer of the small originals, and `TUNING=1` takes
the photos on which the rules were chosen in place of those that are reported on.
"""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

from PIL import Image

from tools.evaluate import series
from tools.evaluate.derived import KINDS, Kind
from tools.options import Options
from tools.tables import print_table
from upkin import Group, Library

_CAMERA_FILES_PER_KIND = 1
_CROWDS = 5


def run(options: Options) -> None:
    tuning, count = "TUNING" in os.environ, int(os.environ.get("PHOTOS", 40))
    folder = options.cache / f"keepers-{'tuning' if tuning else 'report'}-{count}"
    small, large = originals(options.data / "photos", folder / "originals", count, tuning)
    print_keepers(small, large, folder)
    print_series([*small[:: max(1, count // 20)], *large], folder)


def originals(photos: Path, folder: Path, count: int, tuning: bool) -> tuple[list[Path], ...]:
    """Small JPEGs, a quarter of them with a camera's time, and whole camera files."""
    random = Random(0)
    rolls = [
        file for file in sorted(photos.glob("rolls/*/*.jpg")) if (file.parent.name < "17") == tuning
    ]
    web = sorted(photos.glob("train/*/*.webp" if tuning else "check/*/*.jpg"))
    camera = sorted(photos.glob("camera/*.jpg"))[not tuning :: 2]
    sources = [*random.sample(web, count - count // 4), *random.sample(rolls, count // 4), *camera]
    files = [folder / f"{number:03}.jpg" for number in range(len(sources))]
    folder.mkdir(parents=True, exist_ok=True)
    for source, file in zip(sources, files, strict=True):
        if source.suffix == ".jpg":
            shutil.copyfile(source, file)
        else:
            Image.open(source).convert("RGB").save(file, quality=random.choice((75, 85, 92)))
    return files[:count], files[count:]


def print_keepers(small: Sequence[Path], large: Sequence[Path], cache: Path) -> None:
    rows, total = [], Counter[str]()
    with TemporaryDirectory() as name, _home() as base:
        folder, random = Path(name).resolve(), Random(0)
        placed = {file.stem: _place(file, folder, random) for file in [*small, *large]}
        _groups(folder)
        for number, (name, kind) in enumerate(KINDS.items()):
            turn = range(number * _CAMERA_FILES_PER_KIND, (number + 1) * _CAMERA_FILES_PER_KIND)
            sources = [small, [large[each % len(large)] for each in turn]]
            made = [file for part in sources for file in _derive(kind, part, cache / name)]
            pairs = [(placed[file.stem], _place(file, folder, random)) for file in made]
            with _home() as home:
                shutil.copytree(base, home, dirs_exist_ok=True)
                groups = _groups(folder)
            tally = Counter[str]()
            for file, (original, derived) in zip(made, pairs, strict=True):
                tally += _judged(original, derived, groups, kind.role, f"{name} {file.name}")
                derived.unlink()
            total += tally
            rows.append([name, kind.role, *_cells(tally)])
    crowd = _all_at_once(small[:: max(1, len(small) // _CROWDS)], cache)
    rows += [
        ["Each kind alone", "", *_cells(total)],
        ["All kinds in one group", "", *_cells(crowd)],
    ]
    header = ["Derived file", "Should be", "Files", "Grouped", "Original kept", "Largest file"]
    header += ["Most pixels", "Redundant called spare", "Original or edit called spare"]
    print_table("Keepers and spares", header, rows)


def _all_at_once(sources: Sequence[Path], cache: Path) -> Counter[str]:
    """The two rules of thumb still meet just one derived file at a time."""
    with TemporaryDirectory() as scratch, _home():
        folder, random = Path(scratch).resolve(), Random(0)
        placed = {file.stem: _place(file, folder, random) for file in sources}
        made = [
            (placed[file.stem], _place(file, folder, random), kind.role, f"{name} {file.name}")
            for name, kind in KINDS.items()
            for file in _derive(kind, sources, cache / name)
        ]
        groups = _groups(folder)
        return sum((_judged(a, b, groups, *rest) for a, b, *rest in made), Counter[str]())


def _judged(
    original: Path, derived: Path, groups: list[Group], role: str, name: str
) -> Counter[str]:
    """A rule that sees a tie gets half a point, so points count double."""
    tally = Counter({"files": 1, "redundant": role == "spare"})
    for group in groups:
        if group.kind == "copy" and {str(original), str(derived)} <= set(group.paths):
            roles = dict(zip(map(Path, group.paths), group.roles, strict=True))
            sizes = [file.stat().st_size for file in (original, derived)]
            areas = [
                Image.open(file).width * Image.open(file).height for file in (original, derived)
            ]
            tally["grouped"] = 1
            tally["kept"] = 2 * (roles[original] == "keep")
            tally["largest"], tally["pixels"] = ((a > b) + (a >= b) for a, b in (sizes, areas))
            tally["spare"] = role == "spare" and roles[derived] == "spare"
            tally["false"] = roles[original] == "spare" or (
                role != "spare" and roles[derived] == "spare"
            )
            if "TUNING" in os.environ and (not tally["kept"] or roles[derived] != role):
                print(name, roles[derived], group.reasons)
    return tally


def _cells(tally: Counter[str]) -> list[object]:
    kept = (
        f"{tally[rule] / max(1, 2 * tally['grouped']):.1%}"
        for rule in ("kept", "largest", "pixels")
    )
    spare = f"{tally['spare'] / tally['redundant']:.1%}" if tally["redundant"] else ""
    return [tally["files"], tally["grouped"], *kept, spare, tally["false"]]


def print_series(sources: Sequence[Path], cache: Path) -> None:
    rows = []
    for name, shoot in series.KINDS.items():
        folder = cache / name
        if not folder.exists():
            with TemporaryDirectory(dir=cache) as made:
                for source in sources:
                    series.write(shoot, source, Path(made), Random(f"{name} {source.stem}"))
                shutil.copytree(made, folder)
        with _home():
            groups = _groups(folder)
        copies = [group for group in groups if group.kind == "copy"]
        scenes = [group for group in groups if group.kind == "scene"]
        frames = sorted(folder.glob("*.jpg"))
        best = {Path(group.best).stem for group in scenes if len(group.paths) == series.FRAMES}
        right = [series.best_of(folder, source) in best for source in sources]
        rows.append(
            [
                name,
                len(frames),
                sum(len(group.paths) for group in scenes),
                sum(len(group.paths) for group in copies),
                sum(group.roles.count("spare") for group in copies),
                f"{sum(right)} of {len(right)}" if series.best_of(folder, sources[0]) else "",
            ]
        )
    header = ["Series", "Frames", "In a scene", "Called copies", "Called spare", "Right best frame"]
    print_table("Different exposures", header, rows)


def _derive(kind: Kind, sources: Sequence[Path], folder: Path) -> list[Path]:
    folder.mkdir(exist_ok=True)
    sources = [s for s in sources if not kind.needs_camera_data or Image.open(s).getexif()]
    files = [folder / f"{source.stem}{kind.suffix}" for source in sources]
    if not all(file.exists() for file in files):
        kind.make(sources, files, Random(folder.name))
    return files


def _place(file: Path, folder: Path, random: Random) -> Path:
    placed = folder / f"{random.getrandbits(48):012x}{file.suffix}"
    shutil.copyfile(file, placed)
    os.utime(placed, (time := random.uniform(1e9, 1.6e9), time))
    return placed


@contextmanager
def _home() -> Iterator[str]:
    with TemporaryDirectory() as home, patch.dict(os.environ, UPKIN_HOME=home):
        yield home


def _groups(folder: Path) -> list[Group]:
    with Library(engine="full") as library:
        library.scan(folder)
        return library.groups()
