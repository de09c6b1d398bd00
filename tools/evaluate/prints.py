"""Finding prints: on generated pages of photos, papers and layouts that training never saw."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from tools.options import Options
from tools.pages.page import Page, Stock, page
from tools.tables import print_table
from tools.train.samples import photos_under
from upkin.indexing.prints.reading import outline_prints
from upkin.orientation.engines import prepare_engine
from upkin.photos.decode import read_photo
from upkin.prints.geometry import Corners, area, overlap, shared_area
from upkin.splitting.job import CutJob

_PAGES = 200
_LONG_SIDE = 1600
_FOUND, _ROUGHLY = 0.85, 0.5
_FIRST_REPORTED_ROLL = "17"


@dataclass
class Tally:
    pages: int = 0
    true: int = 0
    reported: int = 0
    overlaps: list[float] = field(default_factory=list)
    tilts: list[float] = field(default_factory=list)
    upright: list[bool] = field(default_factory=list)

    def add(
        self, truth: Page, found: Sequence[tuple[Corners, int | None]], size: Sequence[int]
    ) -> None:
        self.pages += 1
        self.true += len(truth.pictures)
        self.reported += len(found)
        left = list(found)
        for picture in truth.pictures:
            shares = [_overlap_on(size, picture, corners) for corners, _ in left]
            if max(shares, default=0) < _ROUGHLY:
                continue
            corners, turn = left.pop(int(np.argmax(shares)))
            self.overlaps.append(max(shares))
            off = (_direction(corners) - _direction(picture) - (turn or 0) + 180) % 360 - 180
            self.tilts.append(abs((off + 45) % 90 - 45))
            self.upright.append(abs(off) < 45)

    def row(self) -> list[str]:
        half = (self.true + self.reported) / 2
        return [
            f"{self.pages}, {self.true}",
            f"{sum(share >= _FOUND for share in self.overlaps) / half:.1%}",
            f"{sum(self.overlaps) / half:.1%}",
            f"{np.mean(self.tilts):.2f}°, {np.percentile(self.tilts, 95):.2f}°",
            f"{np.mean(self.upright):.1%}",
        ]


def _overlap_on(size: Sequence[int], picture: Corners, found: Corners) -> float:
    """What hangs over the edge of the scan is not there to be found."""
    frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    if shared_area(picture, frame) < 0.999 * area(picture):
        _, part = cv2.intersectConvexConvex(picture.astype("f4"), frame.astype("f4"))
        picture = np.asarray(part, float).reshape(-1, 2)
    return overlap(picture if area(picture) > 0 else picture[::-1], found)


def _direction(corners: Corners) -> float:
    x, y = corners[1] - corners[0] + corners[2] - corners[3]
    return float(np.degrees(np.arctan2(y, x)))


def generated(stock: Stock, count: int, folder: Path) -> Iterator[tuple[Path, Page]]:
    """Pages as JPEG files, made once. What comes with each has no pixels."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        path, truth = folder / f"{number:03}.jpg", folder / f"{number:03}.pickle"
        if not truth.exists():
            made = page(np.random.default_rng([16, number]), stock, _LONG_SIDE)
            cv2.imwrite(path, made.pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])
            truth.write_bytes(
                pickle.dumps(Page(made.pixels[:0], made.pictures, made.sheets, made.kind))
            )
        yield path, pickle.loads(truth.read_bytes())


def run(options: Options) -> None:
    photos = options.data / "photos"
    prepare_engine("full")
    tallies = {"album": Tally(), "lid": Tally(), "all": Tally()}
    stock = Stock.reporting(photos_under(photos / "check"))
    for path, truth in generated(stock, _PAGES, options.cache / "album-pages"):
        result = CutJob(path, None, "full", keep_border=False, dry_run=True).run()
        found = [(np.array(each.place.corners), each.place.turn) for each in result.prints]
        for kind in (truth.kind, "all"):
            tallies[kind].add(truth, found, result.size)
    names = {"album": "Album pages", "lid": "Prints on the glass", "all": "**All**"}
    print_table(
        "Prints on generated pages",
        [
            "",
            "Pages, prints",
            "F1 at IoU 0.85",
            "Overlap-weighted F1",
            "Tilt left: mean, 95th percentile",
            "Upright",
        ],
        ([names[kind], *tally.row()] for kind, tally in tallies.items()),
    )
    rolls = [
        path for path in photos_under(photos / "rolls") if path.parent.name >= _FIRST_REPORTED_ROLL
    ]
    ordinary = {
        "Check photos": photos_under(photos / "check"),
        "Camera rolls 17 to 28": rolls,
        "Corel-10K, odd categories, every fifth": [
            path for path in photos_under(photos / "corel10k")[::5] if int(path.parent.name) % 2
        ],
    }
    rows = []
    for name, paths in ordinary.items():
        wrong = sum(bool(outline_prints(path, read_photo(path))) for path in paths)
        rows.append([name, f"{wrong} of {len(paths):,}", f"{wrong / len(paths):.2%}"])
    print_table("Ordinary photos in which a print is found", ["", "Photos", "Share"], rows)
