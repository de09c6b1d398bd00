"""What exiv2, the library of all three hosts, sees in a photo and in a sidecar.

Once a photo has a sidecar, digiKam and Geeqie ignore the XMP inside it, and digiKam also its IPTC
and its EXIF caption, author and copyright. A sidecar of ours therefore copies all of those.
"""

import contextlib
import mmap
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import exiv2

from upkin.metadata.keywords import SUBJECT
from upkin.metadata.packet import Packet, remembered
from upkin.metadata.rdf import NAMESPACES

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)

CAPTURE_DATES = (
    "exif:DateTimeOriginal",
    "photoshop:DateCreated",
    "xmp:CreateDate",
    "exif:DateTimeDigitized",
)
"""The most telling first."""
# digiKam takes a vote among all of a photo's dates, and Immich lets any in a sidecar beat EXIF's.
_OTHER_DATES = ("xmp:ModifyDate", "xmp:MetadataDate", "tiff:DateTime", "exif:GPSTimeStamp")
_ZONE = re.compile(r"(?<=\d)(Z|[+-]\d\d:\d\d)$")

# Development settings, which a host would apply to an export a second time; the layout and edit
# history of the file itself; and the digests by which Geeqie would let EXIF overrule a turn.
LEFT_BEHIND = re.compile(
    r"Xmp\.(darktable|crs|crss|upkin|xmpMM|xmpNote|G?Container|GAudio|GCamera|GDepth|GImage|hdrgm)\."
    r"|Xmp\.\w+\.(Thumbnails|DocumentAncestors|NativeDigest)\b"
)
_HIDDEN_EXIF = (
    "Exif.Image.ImageDescription",
    "Exif.Image.Artist",
    "Exif.Image.Copyright",
    "Exif.Photo.UserComment",
)
_CAMERA_FILLER = re.compile(
    r"(charset=\w+)?\s*(\w+ DIGITAL CAMERA|SONY DSC|binary comment)?|charset=Invalid.*", re.DOTALL
)
_KEYWORDS = "Iptc.Application2.Keywords"
# exiv2's Latin-1 has control characters where Windows puts its quotes and dashes.
_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
_LARGEST_READ = 64_000_000
_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xdb-\xfe](?!\0[\0\x01])..", re.DOTALL)
_SCAN_HEADER = 256
_EMPTY = f"""<?xml version="1.0" encoding="UTF-8"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">
 </rdf:RDF>
</x:xmpmeta>
""".encode()


@remembered
def check_readable(data: bytes) -> None:
    """Raise ValueError unless the hosts can parse this packet."""
    try:
        exiv2.ImageFactory.create(exiv2.ImageType.xmp).setXmpPacket(data.rstrip(b"\0").decode())
    except exiv2.Exiv2Error as error:
        raise ValueError("it is not valid XMP") from error


def embedded_packet(photo: Path, *, all_dates: bool = False) -> Packet:
    """All that a sidecar would hide of this photo. Raises OSError or ValueError.

    With `all_dates`, also those that would make a gallery show another capture time.
    """
    carried, keywords = exiv2.XmpData(), []
    if image := read_metadata(photo):
        if image.xmpData().empty() and image.imageType() == exiv2.ImageType.bmff:
            _add_xmp_from_libheif(image, photo)
        exif = image.exifData()
        iptc = list(_iptc_texts(image.iptcData()))
        # A datum points into its image, which must therefore outlive it.
        converted = [_as_xmp(iptc, [])] if iptc else []
        converted += [_as_xmp([], texts)] if (texts := _exif_texts(exif)) else []
        for source in (image, *converted):
            taken = {property_of(datum.key()) for datum in carried}
            if "Exif.Image.Orientation" in exif:
                taken.add("Xmp.tiff.Orientation")
            for datum in source.xmpData():
                if property_of(datum.key()) not in taken and not LEFT_BEHIND.match(datum.key()):
                    carried.add(exiv2.XmpKey(datum.key()), datum.value())
        keywords = [text for key, text in iptc if key == _KEYWORDS] + _windows_keywords(exif)
    packet = _serialised(carried)
    known = packet.items(SUBJECT)
    if missing := [each for each in dict.fromkeys(keywords) if each and each not in known]:
        packet.append(SUBJECT, missing)
    if image and not all_dates and (packet.properties or not image.iptcData().empty()):
        _keep_capture_time(packet, image)
    return packet


def _keep_capture_time(packet: Packet, image: exiv2.Image) -> None:
    """Leave only such dates in the packet as give the time and zone that the file alone gives."""
    exif, iptc = image.exifData(), image.iptcData()
    if re.match(r"[1-9]\d{3}\D\d\d", _plain(exif, "Exif.Photo.DateTimeOriginal")):
        # No sidecar hides EXIF's time, and its zone may be known only to a maker's note.
        packet.remove(*CAPTURE_DATES, *_OTHER_DATES)
        return
    if _plain(exif, "Exif.Photo.DateTimeDigitized"):
        packet.remove("xmp:CreateDate", "exif:DateTimeDigitized", *_OTHER_DATES)
    day = _plain(iptc, "Iptc.Application2.DateCreated")
    if re.fullmatch(r"[1-9]\d{3}-\d\d-\d\d", day) and not packet.text("photoshop:DateCreated"):
        time = _plain(iptc, "Iptc.Application2.TimeCreated")
        packet.set_text("photoshop:DateCreated", f"{day}T{time}" if time else day)
    # In a sidecar, exiv2 moves these two to the computer's zone. It leaves DateTimeOriginal alone.
    for name in ("photoshop:DateCreated", "xmp:CreateDate"):
        if "T" in (date := packet.text(name) or "") and _ZONE.search(date):
            first = next(filter(None, map(packet.text, CAPTURE_DATES)))
            packet.set_text(CAPTURE_DATES[0], first)
            packet.set_text(name, _ZONE.sub("", date))


def _plain(data: exiv2.ExifData | exiv2.IptcData, key: str) -> str:
    return str(data[key].toString()).strip(" :\0") if key in data else ""


def read_metadata(photo: Path) -> exiv2.Image | None:
    # exiv2 gets the bytes and not the name, since it cannot take one that is not UTF-8.
    if not photo.is_file():
        return None
    with open(photo, "rb") as file:
        data = _part_with_metadata(file)
    image = None
    # What exiv2 cannot read here the hosts cannot show, so a sidecar does not hide it.
    with contextlib.suppress(exiv2.Exiv2Error, RuntimeError):
        image = exiv2.ImageFactory.open(data)
        image.readMetadata()
    return image


def _part_with_metadata(file: BinaryIO) -> bytes | mmap.mmap:
    """Of a JPEG, the segments before its pixels. Of any other file, all."""
    if file.read(2) == b"\xff\xd8":
        while _SEGMENT.fullmatch(head := file.read(4)):
            file.seek(int.from_bytes(head[2:]) - 2, os.SEEK_CUR)
        if head.startswith(b"\xff\xda"):
            end = file.tell()
            file.seek(0)
            return file.read(end + _SCAN_HEADER)
    if file.seek(0, os.SEEK_END) > _LARGEST_READ:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    file.seek(0)
    return file.read()


def all_values(photo: Path) -> list[tuple[str, str]]:
    """Every EXIF, IPTC and XMP value that the galleries can read, by exiv2's keys."""
    if not (image := read_metadata(photo)):
        return []
    data = (image.exifData(), image.iptcData(), image.xmpData())
    return sorted((datum.key(), datum.toString()) for each in data for datum in each)


def _add_xmp_from_libheif(image: exiv2.Image, photo: Path) -> None:
    """exiv2 overlooks the XMP in some HEIF layouts, where exiftool, and so Immich, finds it."""
    import pillow_heif

    damage = (exiv2.Exiv2Error, ValueError, SyntaxError, RuntimeError, EOFError, IndexError)
    with contextlib.suppress(*damage):
        xmp = pillow_heif.open_heif(photo).info.get("xmp", b"")
        image.setXmpPacket(xmp.rstrip(b"\0").decode())


def _iptc_texts(iptc: exiv2.IptcData) -> Iterator[tuple[str, str]]:
    for datum in iptc:
        if datum.groupName() == "Application2" and datum.typeId() == exiv2.TypeId.string:
            yield datum.key(), _text(datum)


def _exif_texts(exif: exiv2.ExifData) -> list[tuple[str, str]]:
    texts = [(key, _text(exif[key])) for key in _HIDDEN_EXIF if key in exif]
    return [(key, text) for key, text in texts if not _CAMERA_FILLER.fullmatch(text)]


def _windows_keywords(exif: exiv2.ExifData) -> list[str]:
    key = "Exif.Image.XPKeywords"
    return [_printable(each) for each in exif[key].print().split(";")] if key in exif else []


def _text(datum: exiv2.Metadatum) -> str:
    """In the character set that exiv2 takes it to be, which it tells only by converting it."""
    text = datum.toString()
    if not text.isascii():
        sidecar = exiv2.ImageFactory.create(exiv2.ImageType.xmp)
        sidecar.iptcData().add(exiv2.IptcKey("Iptc.Application2.Headline"), datum.value())
        sidecar.writeMetadata()
        text = sidecar.xmpData()["Xmp.photoshop.Headline"].toString()
    return _printable(text.translate(_WINDOWS_1252))


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "", text).strip()


def _as_xmp(iptc: list[tuple[str, str]], exif: list[tuple[str, str]]) -> exiv2.Image:
    """exiv2 offers its conversion to Python only as a side effect of writing a sidecar."""
    sidecar = exiv2.ImageFactory.create(exiv2.ImageType.xmp)
    for key, text in iptc:
        sidecar.iptcData().add(exiv2.IptcKey(key), exiv2.StringValue(text))
    for key, text in exif:
        sidecar.exifData()[key] = text
    sidecar.writeMetadata()
    return sidecar


def property_of(key: str) -> str:
    return re.split(r"[\[/]", key, maxsplit=1)[0]


def _serialised(xmp: exiv2.XmpData) -> Packet:
    if xmp.empty():
        return Packet(_EMPTY)
    flags = exiv2.XmpParser.XmpFormatFlags.omitPacketWrapper
    failed, text = exiv2.XmpParser.encode(xmp, flags)
    if failed:
        raise ValueError("exiv2 cannot copy the photo's own XMP, which a sidecar would hide")
    return Packet(b'<?xml version="1.0" encoding="UTF-8"?>\n' + text.encode(errors="replace"))
