"""Single metadata values of a photo or a sidecar, as plain text."""

import re
from collections.abc import Collection
from pathlib import Path

import exiv2

from upkin.metadata.embedded import read_metadata

JPEG_COMMENT = "Comment"
"""Stands for the comment segment, which has no exiv2 key."""


def read_values(file: Path, keys: Collection[str]) -> dict[str, str]:
    """Those of these exiv2 keys that the file has a value for. Of languages, the default."""
    if not (image := read_metadata(file)):
        return {}
    values = {JPEG_COMMENT: image.comment()} if JPEG_COMMENT in keys else {}
    # exiv2 makes up EXIF and IPTC values for a sidecar, which would only repeat its XMP.
    is_sidecar = image.imageType() == exiv2.ImageType.xmp
    for data in (image.xmpData(), *(() if is_sidecar else (image.exifData(), image.iptcData()))):
        for datum in data:
            if (key := datum.key()) in keys:
                values[key] = ", ".join(filter(None, (values.get(key), _text(datum))))
    return {key: text for key, value in values.items() if (text := value.strip(" \t\r\n\0"))}


def _text(datum: exiv2.Metadatum) -> str:
    if datum.typeId() == exiv2.TypeId.langAlt:
        languages = dict(datum.value())
        return str(languages.get("x-default") or next(iter(languages.values()), ""))
    if datum.key().startswith("Exif.Image.XP"):
        return str(datum.print())
    return re.sub(r'^charset="?\w+"? ', "", datum.toString())
