"""Reading annotations from a photo or an XMP packet, and writing them into a packet."""

import re
from collections.abc import Iterator
from pathlib import Path

from upkin.metadata import keywords
from upkin.metadata.annotations import Annotations
from upkin.metadata.darktable import written_by_darktable
from upkin.metadata.embedded import embedded_packet
from upkin.metadata.packet import Packet
from upkin.metadata.rdf import Node, full_name
from upkin.metadata.values import JPEG_COMMENT, read_values

_TRANSLATED = {
    "title": "dc:title",
    "caption": "dc:description",
    "rights": "dc:rights",
    "comment": "exif:UserComment",
}
_TEXTS = {
    "headline": "photoshop:Headline",
    "city": "photoshop:City",
    "state": "photoshop:State",
    "country": "photoshop:Country",
    "credit": "photoshop:Credit",
    "source": "photoshop:Source",
    "instructions": "photoshop:Instructions",
    "notes": "acdsee:notes",
}
_LISTS = {"creator": "dc:creator", "publisher": "dc:publisher"}
_DATES = ("exif:DateTimeOriginal", "photoshop:DateCreated")
_PROPERTIES = {
    "rating": ("xmp:Rating",),
    "label": ("xmp:Label", "digiKam:ColorLabel"),
    "pick": ("digiKam:PickLabel",),
    "date": _DATES,
    "place": ("exif:GPSLatitude", "exif:GPSLongitude", "exif:GPSVersionID"),
} | {name: (field,) for name, field in (_TRANSLATED | _TEXTS | _LISTS).items()}
_IPTC = "{http://iptc.org/std/Iptc4xmp"
_REGIONS = (
    "{http://www.metadataworkinggroup.com/schemas/regions/}Regions",
    "{http://ns.microsoft.com/photo/1.2/}RegionInfo",
)

_DIGIKAM_COLOURS = "none red orange yellow green blue magenta gray black white".split()  # noqa: SIM905
_DARKTABLE_COLOURS = ("red", "yellow", "green", "blue", "purple")
_PICKS = ("none", "rejected", "pending", "accepted")
_INTERNAL = ("darktable|", "_Digikam_Internal_Tags_")
_PROGRAMS_WORD = re.compile(
    r"creat(or:|ed (with|by))|.*\b(jpeg|gimp|lavc\d*|photoshop|imagemagick|encoder?|screenshot)\b",
    re.IGNORECASE,
)
_GPS = "Exif.GPSInfo.GPS"
_EXIF = (
    *(_GPS + part for part in ("Latitude", "LatitudeRef", "Longitude", "LongitudeRef")),
    *("Exif.Photo.DateTimeOriginal", "Exif.Image.Rating", JPEG_COMMENT),
    *("Exif.Image.XPTitle", "Exif.Image.XPComment"),
)


def users_part(data: bytes, root: str) -> Packet:
    """A packet without anything of Upkin's, whose tags begin with `root`. Raises ValueError."""
    return Packet(keywords.without_ours(data, root))


def annotations_of_file(photo: Path, root: str) -> tuple[Annotations, Packet]:
    """What the photo itself holds, and its XMP. Raises OSError or ValueError."""
    packet = users_part(embedded_packet(photo, all_dates=True).data, root)
    in_xmp, exif = annotations_in(packet), read_values(photo, _EXIF)
    sides = (
        exif.get(f"{_GPS}{side}", "") + exif.get(f"{_GPS}{side}Ref", "")
        for side in ("Latitude", "Longitude")
    )
    first = {"date": _date(exif.get("Exif.Photo.DateTimeOriginal")), "place": _place(*sides)}
    last = {
        "rating": _rating(exif.get("Exif.Image.Rating")),
        "title": exif.get("Exif.Image.XPTitle"),
        "comment": _comment(exif.get("Exif.Image.XPComment") or exif.get(JPEG_COMMENT), in_xmp),
    }
    return _of(first).over(in_xmp).over(_of(last)), packet


def annotations_in(packet: Packet) -> Annotations:
    values: dict[str, str | None] = {name: packet.text(field) for name, field in _TEXTS.items()}
    values |= {name: "; ".join(packet.items(field)) for name, field in _LISTS.items()}
    for name, field in _TRANSLATED.items():
        values |= _translations(name, packet.entries(field))
    for name, node in packet.properties.items():
        if full_name(name).startswith(_IPTC):
            values[f"IPTC {name.rpartition('}')[2]}"] = "; ".join(v for _, v in node.leaves())
    rating = _rating(packet.text("xmp:Rating"))
    values |= {
        # darktable gives every photo one star on import.
        "rating": None if rating == "1" and written_by_darktable(packet) else rating,
        "label": _label(packet),
        "pick": _numbered(_PICKS, packet.text("digiKam:PickLabel")),
        "date": next(filter(None, (_date(packet.text(field)) for field in _DATES)), None),
        "place": _place(packet.text("exif:GPSLatitude"), packet.text("exif:GPSLongitude")),
        "comment": _comment(values.get("comment"), _of(values)),
    }
    own = (each for each in keywords.user_keywords(packet) if not each.startswith(_INTERNAL))
    return Annotations(_of(values).values, frozenset(own), frozenset(_faces(packet)))


def unwritable(annotations: Annotations) -> list[str]:
    """The names of the values that `add_annotations` has no place for."""
    return [name for name in annotations.values if name not in _PROPERTIES]


def add_annotations(packet: Packet, annotations: Annotations, faces: Packet | None = None) -> None:
    """Face regions are taken from `faces`, a packet of a picture that lies the same way."""
    for name, value in annotations.values.items():
        if name in _TRANSLATED:
            packet.set_default_language(_TRANSLATED[name], value)
        elif name in _LISTS:
            packet.remove(_LISTS[name])
            packet.append(_LISTS[name], value.split("; "), "Seq" if name == "creator" else "Bag")
        else:
            for field, text in zip(_PROPERTIES[name], _spelled(name, value), strict=False):
                packet.set_text(field, text)
    if annotations.keywords:
        keywords.add_keywords(packet, sorted(annotations.keywords))
    if annotations.faces and faces:
        packet.remove(*_REGIONS)
        packet.take(faces, [name for name in _REGIONS if name in faces.properties])


def remove_annotations(packet: Packet, annotations: Annotations) -> None:
    """Take out those that are still as `add_annotations` wrote them."""
    changed = annotations.beyond(annotations_in(packet))
    for name in annotations.values.keys() - changed.values.keys():
        packet.remove(*_PROPERTIES[name])
    keywords.remove_keywords(packet, annotations.keywords)
    if annotations.faces and annotations.faces == set(_faces(packet)):
        packet.remove(*_REGIONS)


def _of(values: dict[str, str | None]) -> Annotations:
    return Annotations(
        {name: text.strip() for name, text in values.items() if text and text.strip()}
    )


def _translations(name: str, entries: list[Node]) -> dict[str, str]:
    texts = {next((a.text for a in e.find("xml:lang")), "x-default"): e.text for e in entries}
    default = texts.get("x-default") or next(iter(texts.values()), "")
    others = {f"{name} in {language}": text for language, text in texts.items() if text != default}
    return {name: default} | others


def _comment(text: str | None, others: Annotations) -> str | None:
    """Programs sign their work in the comment, or repeat the caption there."""
    if not text or text.strip() in others.values.get("caption", "") or not text.isprintable():
        return None
    return None if _PROGRAMS_WORD.match(text) else text


def _rating(text: str | None) -> str | None:
    found = re.match(r"\s*(-1|[1-5])(\.\d*)?\s*$", text or "")
    return found[1] if found else None


def _numbered(names: tuple[str, ...] | list[str], number: str | None) -> str | None:
    name = {str(position): name for position, name in enumerate(names)}.get((number or "").strip())
    return None if name == "none" else name


def _label(packet: Packet) -> str:
    """digiKam and darktable each repeat their own labels in the common field, as they see fit."""
    colours = {_numbered(_DARKTABLE_COLOURS, n) for n in packet.items("darktable:colorlabels")}
    colours.add(_numbered(_DIGIKAM_COLOURS, packet.text("digiKam:ColorLabel")))
    own = sorted(filter(None, colours))
    common = (packet.text("xmp:Label") or "").strip().lower()
    return ",".join(own) or ("" if common in ("0", "none") else common)


def _date(text: str | None) -> str | None:
    found = re.match(
        r"([1-9]\d{3})(?:\D(\d\d)(?:\D(\d\d)(?:\D(\d\d:\d\d(?::\d\d)?))?)?)?", text or ""
    )
    if not found:
        return None
    day = "-".join(filter(None, found.groups()[:3]))
    return f"{day}T{found[4]}" if found[4] else day


def _place(latitude: str | None, longitude: str | None) -> str | None:
    """Programs that remove a place leave zeros."""
    angles = _angle(latitude or ""), _angle(longitude or "")
    return f"{angles[0]:.6f},{angles[1]:.6f}" if any(angles) else None


def _angle(text: str) -> float:
    """From XMP's "48,51.5N", EXIF's "48/1 51/1 30/1N", or signed degrees."""
    parts = re.findall(r"(\d+(?:\.\d+)?)(?:/(\d+))?", text)[:3]
    values = (float(above) / (int(below or 1) or 1) for above, below in parts)
    degrees = sum(value / 60**position for position, value in enumerate(values))
    return -degrees if text.startswith("-") or text.endswith(("S", "W")) else degrees


def _spelled(name: str, value: str) -> tuple[str | None, ...]:
    """The texts of the value's properties."""
    if name == "label":
        known = value in _DIGIKAM_COLOURS
        return value.title(), str(_DIGIKAM_COLOURS.index(value)) if known else None
    if name == "pick":
        return (str(_PICKS.index(value)),)
    if name == "place":
        angles = zip(map(float, value.split(",")), ("NS", "EW"), strict=True)
        sides = (f"{int(abs(a))},{abs(a) % 1 * 60:.6f}{ends[a < 0]}" for a, ends in angles)
        return *sides, "2.2.0.0"
    return value, value


def _faces(packet: Packet) -> Iterator[str]:
    """Only those with a name: the others are a camera's or a program's guesses."""
    for path, value in packet.leaves(name for name in _REGIONS if name in packet.properties):
        if path.endswith(("RegionList/Name/", "/PersonDisplayName/")):
            yield value.strip()
