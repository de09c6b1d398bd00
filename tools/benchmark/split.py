"""Splitting a 600 dpi A4 scan, against decoding it and encoding its prints; and what looking for
pages adds to an ordinary scan."""

import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import numpy as np
from PIL import Image

from tools.options import Options
from tools.pages.canvas import rectangle
from tools.tables import print_table
from tools.train.samples import photos_under, read_upright
from upkin import Library
from upkin.core.workers import IN_THIS_PROCESS
from upkin.indexing.analyse import AnalysisJob, analyse
from upkin.indexing.prints.reading import outline_prints
from upkin.photos.decode import read_photo

_A4 = (4961, 7016)
_PRINT = (2102, 3000)
"""9 × 13 cm."""
_FORMATS: dict[str, dict[str, Any]] = {
    "jpg": {"quality": 95},
    "tif": {"compression": "tiff_lzw"},
}
_ROUNDS = 3


def _scan(photos: list[Path]) -> Image.Image:
    """Four prints on a white lid, of which two lie on their side, with a scanner's noise."""
    page = np.full((*_A4[::-1], 3), 244, np.uint8)
    for number, path in enumerate(photos[:4]):
        photo = np.rot90(read_upright(path), number % 2)
        picture = cv2.resize(photo, _PRINT, interpolation=cv2.INTER_CUBIC)
        centre = np.multiply(_A4, (0.25 + number % 2 / 2, 0.25 + number // 2 / 2))
        corners = rectangle(centre, *_PRINT, number * 1.3 - 2)[:3].astype(np.float32)
        frame = np.multiply([[0, 0], [1, 0], [1, 1]], _PRINT).astype(np.float32)
        matrix = cv2.getAffineTransform(frame, corners)
        cv2.warpAffine(picture, matrix, _A4, page, borderMode=cv2.BORDER_TRANSPARENT)
    noise = np.random.default_rng(0).integers(0, 7, page.shape, np.uint8)
    return Image.fromarray(cv2.add(page, noise))


def _floor(path: Path, options: dict[str, Any]) -> None:
    with Image.open(path) as image:
        for number in range(4):
            left, top = number % 2 * _A4[0] // 2, number // 2 * _A4[1] // 2
            part = image.crop((left, top, left + _PRINT[0], top + _PRINT[1]))
            part.save(BytesIO(), image.format, **options)


def _seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def run(options: Options) -> None:
    cv2.setNumThreads(1)
    photos, rows = options.data / "photos", []
    scan = _scan(photos_under(photos / "check"))
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, UPKIN_HOME=home),
        Library(jobs=IN_THIS_PROCESS) as library,
    ):
        for suffix, saving in _FORMATS.items():
            scan.save(path := Path(home, f"scan.{suffix}"), dpi=(600, 600), **saving)
            assert (
                len(library.split(path, dry_run=True)[0].prints) == 4
            )  # and the models are loaded
            pairs, out = [], Path(home, "prints")
            for _ in range(_ROUNDS):
                split = _seconds(partial(library.split, path, to=out))
                pairs.append((split, _seconds(partial(_floor, path, saving))))
                shutil.rmtree(out)
            split, floor = map(statistics.median, zip(*pairs, strict=True))
            rows.append([suffix.upper(), f"{split:.2f}", f"{floor:.2f}", f"{split / floor:.2f}×"])
    header = ["", "`split`, s", "Pillow decodes it and encodes the prints, s", "Ratio"]
    print_table("A 600 dpi A4 scan with four prints: processor time", header, rows)

    rows = []
    for name, paths in (
        ("Camera JPEGs", photos_under(photos / "camera")),
        ("Check photos, 256 pixels", photos_under(photos / "check")[::5]),
    ):
        whole = sum(_seconds(partial(analyse, AnalysisJob(path, "full"))) for path in paths)
        look = sum(_seconds(partial(outline_prints, path, read_photo(path))) for path in paths)
        rows.append([name, f"{look / len(paths) * 1000:.1f}", f"{look / (whole - look):.1%}"])
    print_table(
        "Looking for pages among ordinary photos", ["", "ms a photo", "Adds to the analysis"], rows
    )
