"""What made a file, as its EXIF data tells."""

from dataclasses import dataclass
from pathlib import Path

import exiv2

from upkin.metadata.embedded import read_metadata

_FILM_AND_PRINT_SCANNERS = ("1", "2")
_LONGEST_NAME = 64


@dataclass(frozen=True)
class Origin:
    make: str = ""
    model: str = ""
    software: str = ""
    year: int | None = None
    """Of the exposure."""
    scanned: bool = False
    """Whether the file says so itself. Few scanners do."""


def read_origin(photo: Path) -> Origin:
    """Raises OSError."""
    if not (image := read_metadata(photo)):
        return Origin()
    exif = image.exifData()

    def text(key: str) -> str:
        found = exif.findKey(exiv2.ExifKey(f"Exif.{key}"))
        return "" if found == exif.end() else found.toString()[:_LONGEST_NAME].strip(" \0")

    year = text("Photo.DateTimeOriginal")[:4]
    return Origin(
        text("Image.Make"),
        text("Image.Model"),
        text("Image.Software"),
        int(year) if year.isdecimal() else None,
        text("Photo.FileSource") in _FILM_AND_PRINT_SCANNERS,
    )
