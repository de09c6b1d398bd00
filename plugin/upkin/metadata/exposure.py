"""What the camera recorded of an exposure. It tells the frames of a burst or a bracket apart."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import exiv2

from upkin.metadata.embedded import read_metadata

_SETTINGS = ("Exif.Photo.ExposureTime", "Exif.Photo.FNumber", "Exif.Photo.ISOSpeedRatings")
_ROUNDING = 0.12  # Programs round settings; the smallest step of a bracket is 26%.
_CLOCK_CHANGE = timedelta(minutes=14)  # From here on, one file's time may have been corrected.


@dataclass(frozen=True)
class Exposure:
    taken: datetime | None
    subsecond: float | None
    settings: tuple[float | None, ...]

    def differs_from(self, other: "Exposure") -> bool:
        """True only where the two cannot be one exposure."""
        for ours, theirs in zip(self.settings, other.settings, strict=True):
            if ours and theirs and not math.isclose(ours, theirs, rel_tol=_ROUNDING):
                return True
        if not (self.taken and other.taken):
            return False
        if self.taken != other.taken:
            return abs(self.taken - other.taken) < _CLOCK_CHANGE
        # Programs that drop the fraction of a second may write it as zero.
        return bool(self.subsecond and other.subsecond and self.subsecond != other.subsecond)


def read_exposure(photo: Path) -> Exposure | None:
    """None without a shutter speed: a scanner dates its files too, and may scan a print twice.

    Raises OSError.
    """
    if not (image := read_metadata(photo)):
        return None
    exif = image.exifData()
    settings = tuple(_number(exif, key) for key in _SETTINGS)
    digits = _text(exif, "Exif.Photo.SubSecTimeOriginal")
    subsecond = float(f"0.{digits[:2]}") if digits.isdecimal() else None
    taken = _time(_text(exif, "Exif.Photo.DateTimeOriginal"))
    return Exposure(taken, subsecond, settings) if settings[0] else None


def _text(exif: exiv2.ExifData, key: str) -> str:
    return exif[key].toString().strip(" \0") if key in exif else ""


def _number(exif: exiv2.ExifData, key: str) -> float | None:
    value = exif[key].toFloat() if key in exif and exif[key].count() else 0
    return value if 0 < value < math.inf else None


def _time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y:%m:%d %H:%M:%S")
    except ValueError:
        return None
