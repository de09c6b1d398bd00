"""A scan of near-identical frames, beside one of as many unrelated photos of the same size.

`FRAMES=2000` in the environment makes the series longer.
"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image

from tools.benchmark.running import UPKIN, measure
from tools.evaluate.series import Frame, Pixels, save
from tools.options import Options
from tools.tables import print_table
from upkin.orientation.engines import prepare_engine

_WIDTH, _HEIGHT, _ROOM = 1600, 1200, 40


def run(options: Options) -> None:
    count, random = int(os.environ.get("FRAMES", 200)), Random(0)
    others = sorted((options.data / "photos/train").glob("*/*.webp"))
    camera = options.data / "photos/camera/Canon PowerShot G11.jpg"
    view = _fitted(camera, _WIDTH + _ROOM, _HEIGHT + _ROOM)

    def tripod(number: int, top: int = 0, left: int = 0) -> Pixels:
        frame = view[top : top + _HEIGHT, left : left + _WIDTH].copy()
        return cv2.circle(frame, (100 + 7 * number % 1400, 700), 12, (230, 200, 170), -1)

    kinds: dict[str, Callable[[int], Frame]] = {
        "Unrelated photos": lambda n: Frame(_fitted(others[n], _WIDTH, _HEIGHT), None),
        "Tripod, with a moving spot": lambda n: Frame(tripod(n), None),
        "Time-lapse, with camera data": lambda n: Frame(tripod(n) * (1 - n / count / 4), 900 * n),
        "Hand-held": lambda n: Frame(tripod(n, *random.choices(range(_ROOM), k=2)), None),
    }
    prepare_engine("full")
    costs = {}
    for name, shoot in kinds.items():
        (folder := options.cache / f"series-{count}" / name).mkdir(parents=True, exist_ok=True)
        for number in range(count):
            if not (file := folder / f"{number:04}.jpg").exists():
                save(shoot(number), file, 90, 2, random)
        with tempfile.TemporaryDirectory() as home:
            costs[name] = measure([*UPKIN, "scan", "--jobs", "1", folder], Path(home)).cpu
    base = costs["Unrelated photos"]
    print_table(
        f"Processor time for each of {count} JPEGs of {_WIDTH} × {_HEIGHT}",
        ("", "ms", "Against unrelated photos"),
        [(name, f"{1000 * cpu / count:.0f}", f"{cpu / base:.2f}×") for name, cpu in costs.items()],
    )


def _fitted(file: Path, width: int, height: int) -> Pixels:
    pixels = np.asarray(Image.open(file).convert("RGB").resize((width, height)))
    return pixels.astype(np.float32)
