"""Copy groups beside other tools, and scene groups, through real scans of files on disk.

Each kind of copy gets a library of its own: all originals, all of Holidays, and one copy of each
original. With all kinds in one library, copies would lead to each other and flatter the recall.
For a quicker run, `COPIES=300` in the environment copies only that many of the originals.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tools.evaluate.copy_makers import COPIES, QUALITY, Maker, moved_subject
from tools.evaluate.copy_peers import distances, peers
from tools.options import Options
from tools.tables import print_table
from upkin.core.progress import Progress
from upkin.core.settings import load_settings
from upkin.core.workers import Workers
from upkin.indexing.scan import scan
from upkin.library.storage import open_storage
from upkin.linking.groups import KINDS, all_groups

Pair = tuple[Path, ...]

BURST = "tripod frame (no copy)"
FALSE_PAIRS_PER_PHOTO = 1 / 1000


@dataclass(frozen=True)
class Files:
    """Folders. A copy has the name of its original."""

    originals: Path
    holidays: Path
    made: dict[str, Path]


def run(options: Options) -> None:
    originals = sorted((options.data / "photos" / "check").glob("*/*.jpg"))
    holidays = sorted((options.data / "photos" / "holidays").glob("*.jpg"))
    count = int(os.environ.get("COPIES", len(originals)))
    folder = options.cache / f"links-{count}"
    files = lay_out(folder, originals, Random(0).sample(originals, count), holidays)
    found = scan_libraries(files, "full")
    print_copies(files, found, folder)
    print_false_copies(files, found, held_out(holidays))
    print_scenes(files, found[""]["scene"], held_out(holidays))


def held_out(holidays: Sequence[Path]) -> set[str]:
    """Every second scene, from the second. The limits were chosen on the others."""
    return set(sorted({_scene(file) for file in holidays})[1::2])


def lay_out(
    folder: Path, originals: Sequence[Path], copied: Sequence[Path], holidays: Sequence[Path]
) -> Files:
    makers = COPIES | {BURST: moved_subject}
    return Files(
        _fill(folder / "originals", originals),
        _fill(folder / "holidays", holidays),
        {kind: _fill(folder / kind, copied, maker) for kind, maker in makers.items()},
    )


def scan_libraries(files: Files, engine: str) -> dict[str, dict[str, set[Pair]]]:
    """For each kind of copy, and "" for none: the pairs that share a group of each kind."""
    with _home() as base:
        found = {"": _scan([files.originals, files.holidays], engine)}
        for kind, folder in files.made.items():
            with _home() as home:
                shutil.copytree(base, home, dirs_exist_ok=True)
                found[kind] = _scan([folder], engine)
    return found


def print_copies(files: Files, found: dict[str, dict[str, set[Pair]]], cache: Path) -> None:
    tools, rows = peers(), []
    originals = sorted(os.listdir(files.originals))
    for kind, folder in files.made.items():
        folders = [files.originals, folder, files.holidays]
        names = sorted(os.listdir(folder))
        wanted = {tuple(sorted((files.originals / name, folder / name))) for name in names}
        shares = [len(wanted & found[kind]["copy"]) / len(wanted)]
        true = np.searchsorted(originals, names), len(originals) + np.arange(len(names))
        shares += [_recall(distances(*tool, folders, cache), true) for tool in tools.items()]
        rows.append([kind, *(f"{share:.1%}" for share in shares)])
    title = f"Grouped with the original, of {len(names)}"
    print_table(title, ["Copy", "Upkin", *tools], rows)


def print_false_copies(
    files: Files, found: dict[str, dict[str, set[Pair]]], scenes: set[str]
) -> None:
    rows = []
    for kind, pairs in found.items():
        false = [pair for pair in pairs["copy"] if pair[0].name != pair[1].name]
        tuned = [
            pair
            for pair in false
            if all(file.parent == files.holidays and _scene(file) not in scenes for file in pair)
        ]
        folders = [files.originals, files.holidays, *([files.made[kind]] if kind else [])]
        photos = sum(len(os.listdir(folder)) for folder in folders)
        names = ", ".join(sorted({" = ".join(file.stem for file in pair) for pair in false}))
        rate = f"{1000 * len(false) / photos:.2f}"
        rows.append([kind or "no copies", photos, len(false) - len(tuned), len(tuned), rate, names])
    header = ["Library", "Photos", "Held out", "Tuning half", "Per 1,000 photos", "Files"]
    print_table("Pairs of different sources in one copy group", header, rows)


def print_scenes(files: Files, pairs: set[Pair], scenes: set[str]) -> None:
    """Any pair with a photo of that half counts, so a tie to a stranger is a mistake."""
    holidays, rows = sorted(files.holidays.iterdir()), []
    for label, is_held_out in (("held out", True), ("tuning", False)):
        half = {file for file in holidays if (_scene(file) in scenes) == is_held_out}
        true = {pair for pair in combinations(sorted(half), 2) if len(set(map(_scene, pair))) == 1}
        claimed = {pair for pair in pairs if half.intersection(pair)}
        right = claimed & true
        placed = len({file for pair in right for file in pair})
        shares = len(right) / max(len(claimed), 1), len(right) / len(true), placed / len(half)
        rows.append([label, len(half), len(true), *(f"{share:.1%}" for share in shares)])
    header = ["Half", "Photos", "True pairs", "Precision", "Recall", "Photos with a true partner"]
    print_table("Scene groups on Holidays, by pairs", header, rows)


def _scene(file: Path) -> str:
    return file.name[:4]


def _fill(folder: Path, sources: Sequence[Path], maker: Maker | None = None) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        target = folder / f"{source.stem}.jpg"
        if target.exists():
            continue
        if maker:
            picture = Image.open(source).convert("RGB")
            maker(picture, Random(f"{maker.__name__} {source.stem}")).save(target, quality=QUALITY)
        else:
            shutil.copy(source, target)
    return folder


@contextmanager
def _home() -> Iterator[str]:
    with TemporaryDirectory() as home, patch.dict(os.environ, UPKIN_HOME=home):
        yield home


def _scan(folders: Sequence[Path], engine: str) -> dict[str, set[Pair]]:
    with open_storage() as library, Workers() as workers:
        scan(library, folders, load_settings(engine=engine), workers, Progress())
        return {
            kind: {
                pair
                for group in all_groups(library.index, kind)
                for pair in combinations(sorted(each.photo.path for each in group.members), 2)
            }
            for kind in KINDS
        }


def _recall(distance: NDArray[Any], true: tuple[NDArray[Any], NDArray[Any]]) -> float:
    """At the widest threshold that keeps to the false-pair rate, chosen on these very files."""
    others = np.triu(np.ones(distance.shape, bool), 1)
    others[true] = False
    first_too_many = np.sort(distance[others])[int(FALSE_PAIRS_PER_PHOTO * len(distance))]
    return float(np.mean(distance[true] < first_too_many))
