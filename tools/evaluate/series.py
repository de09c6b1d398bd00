"""Series of different exposures, made up from one photo. Each frame has sensor noise of its own."""

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.ExifTags import IFD, Base

Pixels = NDArray[Any]

FRAMES = 4
_LONG_SIDE = 1600


class Frame(NamedTuple):
    pixels: Pixels
    seconds: float | None = 0
    """Since the first frame; None for a file without camera data."""
    shutter: float = 1 / 125
    best: bool = False


Shoot = Callable[[Pixels, Random], list[Frame]]


def write(shoot: Shoot, source: Path, folder: Path, random: Random) -> None:
    """Where one frame is the best, a text file beside them names it."""
    photo = Image.open(source)
    photo.thumbnail((_LONG_SIDE, _LONG_SIDE))
    # Slightly smaller, so that the view does not lie on the steps of its own compression.
    view = np.asarray(photo.convert("RGB").resize((photo.width - 7, photo.height - 5)), np.float32)
    quality, deviation = random.choice((80, 90, 95)), random.uniform(1.5, 4)
    for number, frame in enumerate(shoot(view, random)):
        file = folder / f"{source.stem}-{number}.jpg"
        save(frame, file, quality, deviation, random)
        if frame.best:
            (folder / f"{source.stem}.txt").write_text(file.stem)


def best_of(folder: Path, source: Path) -> str | None:
    note = folder / f"{source.stem}.txt"
    return note.read_text() if note.exists() else None


def save(frame: Frame, file: Path, quality: int, deviation: float, random: Random) -> None:
    noise = np.random.default_rng(random.getrandbits(32)).standard_normal(frame.pixels.shape, "f")
    exif = Image.Exif()
    if frame.seconds is not None:
        taken = datetime(2021, 6, 1, 9) + timedelta(seconds=frame.seconds)
        exif[Base.Make] = "Camera"
        exif[IFD.Exif] = {
            Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
            Base.ExposureTime: frame.shutter,
        }
    pixels = np.clip(frame.pixels + deviation * noise + 0.5, 0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file, quality=quality, exif=exif)


def _still(seconds: float | None, drift: float = 0) -> Shoot:
    return lambda view, _: [
        Frame(view * (1 - drift * n), seconds and seconds * n) for n in range(FRAMES)
    ]


def _bracket(view: Pixels, random: Random) -> list[Frame]:
    steps = np.arange(FRAMES) - FRAMES // 2
    return [Frame(view * 2 ** (step / 3 / 2.2), 0, 2 ** (step / 3) / 125) for step in steps]


def _focus_bracket(view: Pixels, random: Random) -> list[Frame]:
    """The sharp band moves from the top to the bottom."""
    soft = cv2.GaussianBlur(view, (0, 0), max(1, min(view.shape[:2]) / 500))
    height = np.linspace(0, FRAMES - 1, len(view), dtype=np.float32)[:, None, None]
    return [Frame(view + (soft - view) * np.minimum(abs(height - n), 1)) for n in range(FRAMES)]


def _burst(spoil: Callable[[Pixels, float, Random], Pixels], timed: bool = True) -> Shoot:
    """Hand-held, with all frames but one spoilt. The unit is a 400th of the short side."""

    def shoot(view: Pixels, random: Random) -> list[Frame]:
        best, unit = random.randrange(FRAMES), max(1, min(view.shape[:2]) / 400)
        room, frames = round(6 * unit), []
        for n in range(FRAMES):
            top, left = random.randint(0, room), random.randint(0, room)
            seen = view if n == best else spoil(view, unit, random)
            seen = seen[top : top + view.shape[0] - room, left : left + view.shape[1] - room]
            frames.append(Frame(seen * random.uniform(0.96, 1.04), n // 2 if timed else None))
        frames[best] = frames[best]._replace(best=True)
        return frames

    return shoot


def _blurred(view: Pixels, unit: float, random: Random) -> Pixels:
    return cv2.GaussianBlur(view, (0, 0), unit * random.uniform(0.6, 2.5))


def _shaken(view: Pixels, unit: float, random: Random) -> Pixels:
    reach, angle = unit * random.uniform(1.2, 5), random.uniform(0, np.pi)
    steps = np.linspace(-reach, reach, 60)
    side = int(reach) + 1
    streak, _, _ = np.histogram2d(
        steps * np.sin(angle), steps * np.cos(angle), 2 * side + 1, [[-side - 0.5, side + 0.5]] * 2
    )
    return cv2.filter2D(view, -1, streak / streak.sum())


def _subject_blurred(view: Pixels, unit: float, random: Random) -> Pixels:
    """The middle has moved, or the focus has gone to what lies around it."""
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in view.shape[:2])
    middle = np.clip(2 - (y[:, None] + x) * 6, 0, 1)[..., None]
    return view + (_blurred(view, 1.5 * unit, random) - view) * middle


KINDS: dict[str, Shoot] = {
    "Time-lapse, 15 minutes apart": _still(15 * 60, drift=0.01),
    "Time-lapse, a minute apart": _still(60),
    "Tripod burst within one second": _still(0),
    "Webcam, no camera data": _still(None, drift=0.01),
    "Bracket in thirds of a stop": _bracket,
    "Focus bracket within one second": _focus_bracket,
    "Burst with blurred frames": _burst(_blurred),
    "Burst with shaken frames": _burst(_shaken),
    "Burst with a blurred subject, no camera data": _burst(_subject_blurred, timed=False),
}
