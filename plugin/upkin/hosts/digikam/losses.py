"""Which of a photo's values digiKam would lose by reading the photo again.

By default it writes ratings, captions and the rest to its database alone. A reread replaces each
with what the files say, and cameras put a rating of 0 and a date into every photo.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from upkin.hosts.digikam.held import COLOURS, Held, instants, is_at
from upkin.metadata.values import JPEG_COMMENT, read_values

_Values = dict[str, str]
_SLOWEST_COPY = 3600
_GPS = tuple(
    f"Exif.GPSInfo.GPS{axis}{ref}" for axis in ("Latitude", "Longitude") for ref in ("", "Ref")
)


def _same_date(held: str, found: str) -> bool:
    digits = re.sub(r"\D", "", found[:19])
    return len(digits) >= len("19750601") and re.sub(r"\D", "", held).startswith(digits)


def _same_colour(held: str, found: str) -> bool:
    return found in (held, COLOURS[int(held)])


def _same_angle(held: str, found: str) -> bool:
    return abs(_degrees(held) - _degrees(found)) < 1e-5


def _degrees(text: str) -> float:
    """From XMP's `10,30.5N`, or EXIF's `10/1 30/1 30/1` with its `N`."""
    parts = re.findall(r"(\d+(?:\.\d+)?)(?:/(\d+))?", text)
    angle = sum(float(a) / (int(b or 1) or 1) / 60**place for place, (a, b) in enumerate(parts))
    return -angle if text.endswith(("S", "W")) else angle


@dataclass(frozen=True)
class _Aspect:
    name: str
    kept_in: str
    """The XMP property that digiKam prefers to all others."""
    others: str = ""
    """The exiv2 keys that it falls back on."""
    same: Callable[[str, str], bool] = str.__eq__
    part: int = 0

    @property
    def keys(self) -> list[str]:
        return ["Xmp." + self.kept_in.replace(":", "."), *self.others.split()]


_ASPECTS = (
    _Aspect("orientation", "tiff:Orientation", "Exif.Image.Orientation"),
    _Aspect(
        "rating",
        "xmp:Rating",
        "Xmp.acdsee.rating Xmp.MicrosoftPhoto.Rating Exif.Image.Rating Exif.Image.RatingPercent",
    ),
    _Aspect(
        "date",
        "exif:DateTimeOriginal",
        "Exif.Photo.DateTimeOriginal Exif.Photo.DateTimeDigitized Exif.Image.DateTime "
        "Xmp.exif.DateTimeDigitized Xmp.photoshop.DateCreated Xmp.tiff.DateTime Xmp.xmp.CreateDate "
        "Xmp.xmp.ModifyDate Xmp.xmp.MetadataDate Iptc.Application2.DateCreated "
        "Iptc.Application2.DigitizationDate",
        _same_date,
    ),
    _Aspect(
        "caption",
        "dc:description",
        f"Xmp.exif.UserComment Xmp.tiff.ImageDescription Xmp.acdsee.notes {JPEG_COMMENT} "
        "Exif.Image.ImageDescription Exif.Photo.UserComment Exif.Image.XPComment "
        "Iptc.Application2.Caption",
    ),
    _Aspect(
        "title", "dc:title", "Xmp.acdsee.caption Iptc.Application2.ObjectName Exif.Image.XPTitle"
    ),
    _Aspect("place", "exif:GPSLatitude", _GPS[0], _same_angle),
    _Aspect("place", "exif:GPSLongitude", _GPS[2], _same_angle, part=1),
    _Aspect(
        "colour label", "digiKam:ColorLabel", "Xmp.xmp.Label Xmp.photoshop.Urgency", _same_colour
    ),
    _Aspect("pick label", "digiKam:PickLabel", "Xmp.xmpDM.pick Xmp.xmpDM.good"),
)
_LABELS = [aspect for aspect in _ASPECTS if aspect.name.endswith("label")]
_KEYWORDS = (
    "Xmp.digiKam.TagsList",
    "Xmp.lr.hierarchicalSubject",
    "Xmp.dc.subject",
    "Iptc.Application2.Keywords",
)
_KEYS = {*_KEYWORDS, *_GPS, *(key for aspect in _ASPECTS for key in aspect.keys)}


class Losses:
    def __init__(
        self, photo: Path, sidecar: Path | None, held: Held, wiped: Collection[str]
    ) -> None:
        """`wiped` are the aspects that digiKam forgets even if the files say nothing of them."""
        self._held, self._wiped, self._stat = held, set(wiped), photo.stat()
        self._photo = _read(photo)
        self._sidecar = _read(sidecar) if sidecar else {}
        self._has_sidecar = sidecar is not None
        if held.version_8 and any(
            self._found(label, self._photo, self._sidecar) for label in _LABELS
        ):
            self._wiped |= {label.name for label in _LABELS}  # either label displaces both

    def aspects(self) -> list[str]:
        """What the database has and a reread, with or without the sidecar, would not bring back."""
        return list(dict.fromkeys(a.name for a in self._set() if not self._survives(a)))

    def users_own(self) -> list[str]:
        """Those of `aspects` that the database did not simply get from the photo."""
        own = {aspect.name for aspect in self._set() if not self._came_from_photo(aspect)}
        return [name for name in self.aspects() if name in own]

    def properties(self) -> dict[str, str]:
        """What the sidecar must say for none of `aspects` to be lost."""
        names = self.aspects()
        values = {a.kept_in: self._value(a) for a in _ASPECTS if a.name in names}
        if date := values.get("exif:DateTimeOriginal"):
            # digiKam takes a vote among all the dates that it finds.
            values |= dict.fromkeys(("exif:DateTimeOriginal", "photoshop:DateCreated"), date[:19])
        return values

    def keywords(self) -> list[str]:
        if "keywords" not in self._wiped:
            return []
        values = self._sidecar if self._has_sidecar else self._photo
        listed = {level for key in _KEYWORDS for level in _levels(values.get(key, ""))}
        return [tag for tag in self._held.keywords if not _levels(tag.rpartition("|")[2]) <= listed]

    def _set(self) -> list[_Aspect]:
        return [aspect for aspect in _ASPECTS if aspect.name in self._held.values]

    def _value(self, aspect: _Aspect) -> str:
        return self._held.values[aspect.name][aspect.part]

    def _survives(self, aspect: _Aspect) -> bool:
        if decisive := self._sidecar.get(aspect.keys[0]):
            return aspect.same(self._value(aspect), decisive)
        if aspect.name in self._wiped:
            hidden = self._has_sidecar and aspect.name != "place"
            return self._is_in(aspect, self._sidecar, {} if hidden else self._photo)
        if self._is_in(aspect, self._sidecar) or self._came_from_photo(aspect):
            return True
        always_replaced = aspect.name in ("orientation", "date")
        return not always_replaced and not self._found(aspect, self._sidecar, self._photo)

    def _came_from_photo(self, aspect: _Aspect) -> bool:
        if self._is_in(aspect, self._photo):
            return True
        value, found = self._value(aspect), self._found(aspect, self._photo)
        if aspect.name == "date":
            return not any(re.match("[12]", date) for date in found) and self._is_file_time(value)
        return aspect.name == "orientation" and value == "1" and not found

    def _is_file_time(self, date: str) -> bool:
        """Without a date in the photo digiKam uses the file's birth, which Python cannot read."""
        earliest, latest = self._stat.st_mtime - _SLOWEST_COPY, self._stat.st_ctime + _SLOWEST_COPY
        plausible = any(earliest < instant < latest for instant in instants(date))
        return is_at(date, self._stat.st_mtime) or (plausible and ".000" not in date)

    def _is_in(self, aspect: _Aspect, *sources: _Values) -> bool:
        return any(aspect.same(self._value(aspect), text) for text in self._found(aspect, *sources))

    @staticmethod
    def _found(aspect: _Aspect, *sources: _Values) -> list[str]:
        return [values[key] for values in sources for key in aspect.keys if key in values]


def _read(file: Path) -> _Values:
    values = read_values(file, _KEYS)
    for angle in (_GPS[0], _GPS[2]):
        if angle in values:
            values[angle] += values.get(f"{angle}Ref", "")
    return values


def _levels(keywords: str) -> set[str]:
    return {level.strip() for level in re.split(r"[,|/\\]", keywords)}
