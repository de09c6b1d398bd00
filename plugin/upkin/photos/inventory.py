"""What a file holds besides the picture that is shown, and whether all of it is sound.

Two files that show the same are not yet interchangeable. This runs in a worker, like every decoder.
"""

import hashlib
import struct
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import pillow_heif
import tifffile
from PIL import Image, ImageSequence
from PIL.JpegImagePlugin import JpegImageFile

from upkin.photos.decode import opened
from upkin.photos.formats import (
    boxes,
    directories,
    endings,
    jpeg_2000,
    jpeg_stream,
    jpeg_xl,
    photoshop,
    tiff,
)
from upkin.photos.names import is_raw
from upkin.photos.pixels import check_size

VIDEO = "video"
GAIN_MAP = "gain map"
DEPTH_MAP = "depth map"
LAYERS = "layers"
SECOND_PICTURE = "second picture"
TRANSPARENCY = "transparency"
INFRARED = "infrared"
APPENDED_DATA = "appended data"
TIMING = "its own timing"

_SIGNS = {
    GAIN_MAP: (b"hdrgm:", b"HDRGainMap", b"gainmap", b"iso:ts:21496"),
    DEPTH_MAP: (b"GDepth:", b"DepthMap", b"depthData", b"auxid:2", b"auxiliary:depth", b"matte"),
    SECOND_PICTURE: (b"GImage:Data",),
}
_NOTE_BYTES = 2048
"""Phones append a note of the time and place. More than this is something of its own."""
_PHOTOSHOP_LAYERS = 37724
_LOST_BYTES = 4096
"""No picture's compressed data, and no sensor's noise, has this many zeros in a row."""


@dataclass(frozen=True)
class Inventory:
    frames: int = 1
    """Or pages. `read_frames` gives as many."""
    extras: frozenset[str] = frozenset()
    """The names above."""
    bits: int = 8
    """For each sample."""
    damage: str | None = None
    """What is wrong with a file that decodes all the same, such as "part of its data is zeros"."""
    appended: bytes = b""
    """A digest of the extras that follow the picture, to tell one video from another."""
    timing: tuple[int, ...] | None = ()
    """Of an animation: its loop count, and each frame's milliseconds. None if they are unknown."""

    def plays_as(self, other: "Inventory") -> bool:
        return self.timing is not None and self.timing == other.timing


def take_inventory(path: Path) -> Inventory:
    """Of a file that `read_photo` reads. Raises PhotoError."""
    with opened(path) as (file, name):
        if name == "TIFF" and is_raw(path.name):
            name = "RAW"
        return _TAKERS[name](file)


def _jpeg(file: BinaryIO) -> Inventory:
    data = file.read()
    stream = jpeg_stream.parse(data)
    head, rest = data[: stream.scans[0][0]], data[stream.end :].rstrip(b"\0\xff")
    extras, damage = _signed(head, (DEPTH_MAP, SECOND_PICTURE)), None
    # XMP that tells of a depth map outlives the map in an export, unless it holds the map itself.
    if b"ns.adobe.com/xmp/extension/" not in head:
        extras.clear()
    if len(rest) > _NOTE_BYTES:
        start = data.find(b"ftyp", stream.end) - 4
        is_video = start > 0 and int.from_bytes(data[start : start + 4]) < 256
        if is_video:
            extras.add(VIDEO)
            damage = _video_damage(BytesIO(data[start:]))
        extras |= _signed(data[stream.end : start if is_video else None])
        extras |= _further_pictures(data, len(rest)) if not extras else set()
    appended = hashlib.sha256(rest).digest() if extras and len(rest) > _NOTE_BYTES else b""
    damage = jpeg_stream.find_damage(data, stream) or damage
    return Inventory(extras=frozenset(extras), damage=damage, appended=appended)


def _further_pictures(data: bytes, length: int) -> set[str]:
    """What `length` bytes after a JPEG's end are. A camera's preview there is nothing."""
    try:
        listed = (JpegImageFile(BytesIO(data))._getmp() or {}).get(0xB002, [])[1:]
    except (SyntaxError, TypeError, IndexError):
        listed = []
    if not all(entry["Attribute"]["MPType"].startswith("Large Thumbnail") for entry in listed):
        return {SECOND_PICTURE}
    previews = sum(entry["Size"] for entry in listed)
    return {APPENDED_DATA} if length - previews > (65_536 if listed else 0) else set()


def _video_damage(video: BinaryIO) -> str | None:
    ends = {kind: end for kind, _, end in boxes.top_boxes(video)}
    last = max(ends.get(kind, 2**63) for kind in (b"moov", b"mdat"))
    if last > endings.size_of(video) or last - endings.start_of_zeros(video) > _LOST_BYTES:
        return "its video is cut short"
    return None


def _signed(data: bytes, names: Iterable[str] = _SIGNS) -> set[str]:
    return {name for name in names if any(sign in data for sign in _SIGNS[name])}


def _by_pillow(file: BinaryIO, name: str, bits: int = 8, damage: str | None = None) -> Inventory:
    file.seek(0)
    image = Image.open(file, formats=[name])
    check_size(*image.size)
    frames, extras = getattr(image, "n_frames", 1), set()
    if image.has_transparency_data and image.convert("RGBA").getchannel("A").histogram()[255] < (
        image.width * image.height
    ):
        extras.add(TRANSPARENCY)
    return Inventory(frames, frozenset(extras), bits, damage, timing=_timing(image, frames))


def _timing(image: Image.Image, frames: int) -> tuple[int, ...]:
    timing = [image.info.get("loop", 1)] if frames > 1 else []
    for frame in ImageSequence.Iterator(image) if timing else ():
        check_size(*frame.size)
        frame.load()
        timing.append(round(frame.info.get("duration", 0)))
    return tuple(timing)


def _png(file: BinaryIO) -> Inventory:
    position, kind, damage = 8, b"", None
    while kind != b"IEND":
        length, kind = struct.unpack(">I4s", endings.read_at(file, position, 8))
        chunk = endings.read_at(file, position + 4, length + 8)
        if kind in (b"IDAT", b"fdAT") and zlib.crc32(chunk[:-4]) != int.from_bytes(chunk[-4:]):
            damage = endings.OVERWRITTEN
        position += length + 12
    return _by_pillow(file, "PNG", max(8, endings.read_at(file, 24, 1)[0]), damage)


def _plain(name: str) -> Callable[[BinaryIO], Inventory]:
    return lambda file: _by_pillow(file, name, damage=_lost(file, [(0, endings.size_of(file))]))


def _jpeg_2000(file: BinaryIO) -> Inventory:
    damage = _lost(file, [jpeg_2000.codestream(file)], _LOST_BYTES)
    return _by_pillow(file, "JPEG2000", max(8, jpeg_2000.depth(file)), damage)


def _jpeg_xl(file: BinaryIO) -> Inventory:
    header = jpeg_xl.read_header(file)
    frames = sum(1 for _ in jpeg_xl.frames(file, 1)) if header.animated else 1
    timing = None if frames > 1 else ()  # the decoder does not give it
    extras = {TRANSPARENCY} if header.has_alpha else set()
    extras |= {LAYERS} if len(header.channels) > header.has_alpha else set()
    extras |= {GAIN_MAP for kind, _, _ in boxes.top_boxes(file) if kind == b"jhgm"}
    damage = _lost(file, [(0, endings.size_of(file))])
    return Inventory(frames, frozenset(extras), max(8, header.bits), damage, timing=timing)


def _photoshop(file: BinaryIO) -> Inventory:
    header = photoshop.read_header(file)
    extras = frozenset([LAYERS] if header.has_layers else [])
    damage = _lost(file, [(int(header.rows[0]), int(header.rows[-1]))])
    return Inventory(1, extras, header.bits, damage)


def _heif(file: BinaryIO) -> Inventory:
    meta, top = boxes.Meta(file), {kind: span for kind, *span in boxes.top_boxes(file)}
    extras = _signed(meta.auxiliary_kinds())
    file.seek(0)
    pictures, appended = pillow_heif.open_heif(file), b""
    sequence = Inventory(len(pictures))
    if b"moov" in top and pictures.mimetype.startswith("image/avif"):
        sequence = _by_pillow(file, "AVIF")
    elif span := top.get(b"mpvd") or top.get(b"moov"):
        extras.add(VIDEO)
        length = min(span[1], endings.size_of(file)) - span[0]
        appended = hashlib.sha256(endings.read_at(file, span[0], length)).digest()
    if pictures.has_alpha:
        extras.add(TRANSPARENCY)
    damage = _lost(file, meta.picture_spans(), longest=0)
    bits = pictures.info["bit_depth"]
    return replace(sequence, extras=frozenset(extras), bits=bits, damage=damage, appended=appended)


def _tiff(file: BinaryIO) -> Inventory:
    listed = directories.read_directories(file)
    if directories.holds_sensor_data(listed):
        return _raw(file)
    file.seek(0)
    with tifffile.TiffFile(file) as opened_tiff:
        pages = list(tiff.full_pages(opened_tiff)) or [opened_tiff.pages.first]
        first = pages[0]
        extras = {TRANSPARENCY if kind else INFRARED for kind in first.extrasamples}
        extras |= {LAYERS} if _PHOTOSHOP_LAYERS in first.tags else set()
        damage = _lost(file, _spans(listed))
        return Inventory(len(pages), frozenset(extras), max(8, first.bitspersample), damage)


def _raw(file: BinaryIO) -> Inventory:
    """LibRaw shows the preview of a file whose sensor data is lost."""
    size, spans = endings.size_of(file), []
    if endings.read_at(file, 0, 4) in (b"II*\0", b"MM\0*", b"IIRO", b"IIRS", b"MMOR"):
        spans = _spans(directories.read_directories(file))
    if sum(end - start for start, end in spans) > size // 2:
        # Cameras mask the first and last rows of the sensor, and pad each of its tiles.
        return Inventory(bits=16, damage=_lost(file, spans, max(_LOST_BYTES, size // 256)))
    return Inventory(bits=16, damage=_lost(file, [(0, size)], max(2**18, size // 16)))


def _spans(listed: list[directories.Directory]) -> list[tuple[int, int]]:
    """Start and end of the pictures' data, with strips that follow each other joined."""
    spans: list[tuple[int, int]] = []
    for start, length in sorted(directories.pieces(listed)):
        if spans and start <= spans[-1][1] + 16:
            spans[-1] = spans[-1][0], max(spans[-1][1], start + length)
        else:
            spans.append((start, start + length))
    return spans


def _lost(file: BinaryIO, spans: Iterable[tuple[int, int]], longest: int = 2**63) -> str | None:
    """Whether picture data has more zeros in a row than `longest`, or zeros in whole sectors.

    A black area has many runs of zeros, and hardly any of them keeps to a sector's bounds.
    """
    aligned = []
    for first, last in spans:
        for start, end in endings.runs_of_zeros(file, first, last):
            if end - start > longest:
                return endings.ZEROED
            aligned.append(endings.fills_sectors(start, end - end % 512 if end == last else end))
    return endings.ZEROED if 2 * sum(aligned) > len(aligned) else None


_TAKERS: dict[str, Callable[[BinaryIO], Inventory]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "WebP": _plain("WEBP"),
    "GIF": _plain("GIF"),
    "BMP": _plain("BMP"),
    "HEIC": _heif,
    "AVIF": _heif,
    "TIFF": _tiff,
    "RAW": _raw,
    "JPEG XL": _jpeg_xl,
    "JPEG 2000": _jpeg_2000,
    "PSD": _photoshop,
}
