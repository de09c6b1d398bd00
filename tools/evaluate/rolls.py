"""Real rolls as shot, a folder for each photographer, with and without their EXIF data."""

import csv
import tempfile
from pathlib import Path

import exiv2

import upkin
from tools.options import Options
from tools.tables import print_table

_FIRST_REPORTED = "17"
"""The rolls before this one were used for tuning."""


def run(options: Options) -> None:
    rolls = options.data / "photos" / "rolls"
    with open(rolls / "labels.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["file"] >= _FIRST_REPORTED]
    labels = {row["file"]: int(row["turn"]) if row["turn"] else None for row in rows}
    with tempfile.TemporaryDirectory() as scratch:
        for name in labels:
            _copy_without_metadata(rolls / name, Path(scratch, name))
        columns = [_measure(root, labels) for root in (rolls, Path(scratch).resolve())]
    print_table(
        f"{len(labels)} photos of real rolls",
        ("", "With EXIF", "Without"),
        [(name, *(column[name] for column in columns)) for name in columns[0]],
    )


def _measure(root: Path, labels: dict[str, int | None]) -> dict[str, str]:
    with upkin.Library() as library:
        records = library.orient(sorted({(root / name).parent for name in labels}), engine="full")
    found = [(labels[Path(each.path).relative_to(root).as_posix()], each) for each in records]
    checks = [(truth, each) for truth, each in found if each.status == "unsure" and each.turn]
    told = [(truth, each.turn) for truth, each in found if each.status == "turn"]
    turned = sum(map(bool, labels.values()))
    return {
        "Tagged Check": f"{len(checks) / len(found):.1%} ({len(checks)})",
        "Turned, given the right `turn`": f"{sum(t == turn for t, turn in told)} of {turned}",
        "Turned, tagged Check": str(sum(bool(truth) for truth, _ in checks)),
        "Given a wrong `turn`": str(sum(truth not in (None, turn) for truth, turn in told)),
        "With no clear top, given `turn`": str(sum(truth is None for truth, _ in told)),
    }


def _copy_without_metadata(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(source.read_bytes())
    image = exiv2.ImageFactory.open(str(target))
    image.clearMetadata()
    image.writeMetadata()
