"""What the camera recorded of an exposure, and what has become of that record since."""

import json
import math
import re
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import exiv2

from upkin.metadata.embedded import read_metadata

_SETTINGS = ("ExposureTime", "FNumber", "ISOSpeedRatings", "FocalLength", "SubjectDistance")
_COUNTERS = (
    *("Image.ImageNumber", "Canon.FileNumber", "CanonSi.Sequence", "Nikon3.ShutterCount"),
    *("Fujifilm.SequenceNumber", "Panasonic.SequenceNumber", "Sony2.SequenceNumber"),
)
_ROUNDING = 0.12  # Programs round settings; the smallest step of a bracket is 26%.
_CLOCK_CHANGE = 14 * 60  # From here on, a time zone may explain the difference.
_BURST = 10
_EDITORS = re.compile(
    r"photoshop|lightroom|camera raw|gimp|darktable|rawtherapee|capture one|dxo|luminar|affinity"
    r"|pixelmator|paint|snapseed|picasa|vsco|picsart|instagram|irfanview|acdsee|faststone|topaz"
    r"|xnview|magick|photoscape|krita|editor",
    re.IGNORECASE,
)
_ANNOTATIONS = ("Xmp.dc.subject", "Xmp.lr.hierarchicalSubject", "Xmp.dc.title", "Xmp.xmp.Label")


@dataclass(frozen=True)
class Exposure:
    taken: float | None
    """In whole seconds, as if the camera's clock showed UTC."""
    subsecond: float | None
    settings: tuple[float | None, ...]
    """The shutter speed first."""
    counters: tuple[float | None, ...]

    @classmethod
    def from_json(cls, text: str) -> Self:
        taken, subsecond, settings, counters = json.loads(text)
        return cls(taken, subsecond, tuple(settings), tuple(counters))

    def to_json(self) -> str:
        return json.dumps(astuple(self))

    def seconds_from(self, other: "Exposure") -> float:
        """0 if either has lost its time."""
        return 0 if self.taken is None or other.taken is None else abs(self.taken - other.taken)

    def differs_from(self, other: "Exposure", *, same_pixels: bool = False) -> bool:
        """True only where the two cannot be one exposure."""
        for ours, theirs in zip(self.settings, other.settings, strict=True):
            if ours and theirs and not math.isclose(ours, theirs, rel_tol=_ROUNDING):
                return True
        if any(a and b and a != b for a, b in zip(self.counters, other.counters, strict=True)):
            return True
        # Programs that drop the fraction of a second may write it as zero.
        if self.subsecond and other.subsecond and self.subsecond != other.subsecond:
            return True
        # Without a shutter speed it may be a scanner, which dates each scan of one print.
        by_camera = bool(self.settings[0] and other.settings[0])
        limit = _BURST if same_pixels else _CLOCK_CHANGE
        return by_camera and 0 < self.seconds_from(other) < limit


@dataclass(frozen=True)
class CameraRecord:
    exposure: Exposure | None = None
    """None with neither a time nor a shutter speed."""
    maker_notes: bool = False
    place: bool = False
    size: frozenset[int] = frozenset()
    """The width and height that the EXIF data state."""
    edited: bool = False
    """Whether an editor has left its mark."""
    annotated: bool = False


def read_camera_record(photo: Path) -> CameraRecord:
    """Raises OSError."""
    if not (image := read_metadata(photo)):
        return CameraRecord()
    exif, xmp = image.exifData(), image.xmpData()
    settings = tuple(_number(exif, f"Exif.Photo.{name}") for name in _SETTINGS)
    counters = tuple(_number(exif, f"Exif.{name}") for name in _COUNTERS)
    digits = _text(exif, "Exif.Photo.SubSecTimeOriginal")
    subsecond = float(f"0.{digits[:2]}") if digits.isdecimal() else None
    taken = _time(_text(exif, "Exif.Photo.DateTimeOriginal"))
    sides = (_number(exif, f"Exif.Photo.Pixel{axis}Dimension") for axis in "XY")
    program = f"{_text(exif, 'Exif.Image.Software')} {_text(xmp, 'Xmp.xmp.CreatorTool')}"
    edited = bool(_EDITORS.search(program)) or "Xmp.xmpMM.DerivedFrom" in xmp
    if edited and not (settings[0] or _text(exif, "Exif.Image.Make")):
        taken = None  # darktable gives an export the time of its source's file.
    return CameraRecord(
        Exposure(taken, subsecond, settings, counters) if taken or settings[0] else None,
        maker_notes="Exif.Photo.MakerNote" in exif,
        place=bool(re.search(r"[1-9]\d*/", _text(exif, "Exif.GPSInfo.GPSLatitude"))),
        size=frozenset(int(side) for side in sides if side),
        edited=edited,
        annotated=_text(xmp, "Xmp.xmp.Rating") not in ("", "0", "-1")
        or any(key in xmp for key in _ANNOTATIONS)
        or "Iptc.Application2.Keywords" in image.iptcData(),
    )


def _text(data: exiv2.ExifData | exiv2.XmpData, key: str) -> str:
    return data[key].toString().strip(" \0") if key in data else ""


def _number(exif: exiv2.ExifData, key: str) -> float | None:
    value = exif[key].toFloat() if key in exif and exif[key].count() else 0
    return value if 0 < value < math.inf else None


def _time(text: str) -> float | None:
    try:
        return datetime.strptime(text, "%Y:%m:%d %H:%M:%S").replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None
