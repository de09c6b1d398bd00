"""The edits that set the orientation field of a JPEG, TIFF, PNG or WebP file.

Nothing within EXIF moves, since maker notes point at one another in ways that only their makers
know. A directory that lacks the field is written again at the end, and the old one stays unused.
exiv2 would lay it all out anew, and could not give the earlier bytes back.
"""

import struct
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from upkin.core.orientation import Orientation
from upkin.core.splices import Splice, growth, pieces, tidied
from upkin.metadata.packet import Packet

_SUBFILE, _ORIENTATION, _XMP, _EXIF_DIRECTORY = 254, 274, 700, 34665
_MAKER_NOTE, _MP_ENTRIES = 37500, 45058
_SHORT = 3
_EXIF_PREFIX = b"Exif\0\0"
_XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
_SIGNED = "it has content credentials, which any change would void"
_MOST_DIRECTORIES = 100


def orientation_edits(data: bytes, format: str, orientation: Orientation) -> list[Splice]:
    """What makes each field in the file say `orientation`. Raises ValueError with why not."""
    try:
        return tidied(FORMATS[format](data, orientation))
    except (struct.error, IndexError, OverflowError) as error:
        raise ValueError("its metadata is damaged") from error


class _Directory(NamedTuple):
    position: int
    entries: list[tuple[int, int, int, bytes]]
    """Tag, type, count, and the value or where it is."""
    following: int


class _Tiff:
    """A TIFF file, or the EXIF or MPF block of another, which have its structure."""

    def __init__(self, data: bytes) -> None:
        if data[:4] not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
            raise ValueError("its EXIF data is damaged")
        self.data = data
        self.order = "<" if data.startswith(b"II") else ">"
        word = "Q" if b"+" in data[2:4] else "I"
        self._pointer = struct.Struct(self.order + word)
        self._counter = struct.Struct(self.order + ("Q" if word == "Q" else "H"))
        self._entry = struct.Struct(f"{self.order}HH{word}{self._pointer.size}s")
        self.first = self.directory(self._pointer.unpack_from(data, self._pointer.size)[0])

    def directory(self, position: int) -> _Directory:
        (count,) = self._counter.unpack_from(self.data, position)
        start = position + self._counter.size
        end = start + count * self._entry.size
        (following,) = self._pointer.unpack_from(self.data, end)
        if position < 2 * self._pointer.size or count > 0xFFF0:
            raise ValueError("its EXIF data is damaged")
        return _Directory(position, list(self._entry.iter_unpack(self.data[start:end])), following)

    def number(self, directory: _Directory, tag: int) -> int | None:
        """The value of a field that holds one number, or where a long value is."""
        for _, kind, count, value in (entry for entry in directory.entries if entry[0] == tag):
            code = {3: "H", 4: "I", 13: "I"}.get(kind) if count == 1 else None
            layout = struct.Struct(self.order + code) if code else self._pointer
            return int(layout.unpack_from(value)[0])
        return None

    @property
    def has_maker_note(self) -> bool:
        exif = self.number(self.first, _EXIF_DIRECTORY)
        return bool(exif and self.number(self.directory(exif), _MAKER_NOTE) is not None)

    def edits(self, chain: list[_Directory], orientation: Orientation) -> list[Splice]:
        """Set the field in the directories at the start of the chain."""
        value = struct.pack(self.order + "H", orientation).ljust(self._pointer.size, b"\0")
        field = (_ORIENTATION, _SHORT, 1, value)
        edits, added, following = [], b"", chain[-1].following
        for directory in reversed(chain):
            entries = [field if entry[0] == _ORIENTATION else entry for entry in directory.entries]
            if field in entries:
                old = self._packed(directory.entries, directory.following)
                edits.append(Splice(directory.position, old, self._packed(entries, following)))
                following = directory.position
            else:
                entries.insert(sum(entry[0] < _ORIENTATION for entry in entries), field)
                added += bytes((len(self.data) + len(added)) % 2)
                position = len(self.data) + len(added)
                added += self._packed(entries, following)
                following = position
        pointers = (self._pointer.pack(each) for each in (self.first.position, following))
        return [*edits, Splice(self._pointer.size, *pointers), Splice(len(self.data), b"", added)]

    def _packed(self, entries: list[tuple[int, int, int, bytes]], following: int) -> bytes:
        table = b"".join(self._entry.pack(*entry) for entry in entries)
        return self._counter.pack(len(entries)) + table + self._pointer.pack(following)


def _exif_edits(block: bytes, orientation: Orientation) -> list[Splice]:
    start = len(_EXIF_PREFIX) if block.startswith(_EXIF_PREFIX) else 0
    exif = _Tiff(block[start:])
    chain = [exif.first]
    if exif.first.position != exif.first.following and 0 < exif.first.following < len(exif.data):
        thumbnail = exif.directory(exif.first.following)
        if exif.number(thumbnail, _ORIENTATION) == (exif.number(exif.first, _ORIENTATION) or 1):
            chain.append(thumbnail)
    return [edit.moved(start) for edit in tidied(exif.edits(chain, orientation))]


def _new_exif(orientation: Orientation) -> bytes:
    return b"MM\0*" + struct.pack(">IHHHIH2xI", 8, 1, _ORIENTATION, _SHORT, 1, orientation, 0)


def _xmp_edits(data: bytes, start: int, end: int, orientation: Orientation) -> list[Splice]:
    """digiKam believes XMP before EXIF, so a field that is there must agree. None is added."""
    if data.find(b"Orientation", start, end) < 0:
        return []
    try:
        field = Packet(data[start:end]).properties.get("tiff:Orientation")
    except ValueError as error:
        raise ValueError("its XMP is damaged") from error
    if not field or not field.text.strip():
        return []
    old = data[start + field.inside[0] : start + field.inside[1]]
    return [Splice(start + field.inside[0], old, str(orientation.value).encode().ljust(len(old)))]


def _tiff(data: bytes, orientation: Orientation) -> Iterator[Splice]:
    """The first page, which is the one that Upkin judges, with its smaller versions."""
    tiff = _Tiff(data)
    chain: list[_Directory] = []
    position, pages = tiff.first.position, 0
    while position and len(chain) < _MOST_DIRECTORIES:
        directory = tiff.directory(position)
        pages += not (tiff.number(directory, _SUBFILE) or 0) & 1
        if pages > 1 or directory in chain:
            break
        chain.append(directory)
        position = directory.following
    yield from tiff.edits(chain, orientation)
    for tag, _, length, _ in tiff.first.entries:
        if tag == _XMP and (start := tiff.number(tiff.first, _XMP)):
            yield from _xmp_edits(data, start, start + length, orientation)


class _Part(NamedTuple):
    """A JPEG segment, or a PNG or WebP chunk."""

    kind: bytes
    start: int
    inside: int
    inside_end: int
    end: int


def _segments(data: bytes) -> Iterator[_Part]:
    """Up to and including the header of the first scan."""
    position = 2
    while True:
        while data[position : position + 2] == b"\xff\xff":
            position += 1
        marker, length = struct.unpack_from(">2sH", data, position)
        if marker[0] != 0xFF or marker[1] < 0xC0 or 0xD0 <= marker[1] <= 0xD9 or length < 2:
            raise ValueError("it has stray bytes among its metadata")
        end = position + 2 + length
        yield _Part(marker, position, position + 4, end, end)
        if marker == b"\xff\xda":
            return
        position = end


def _jpeg(data: bytes, orientation: Orientation) -> Iterator[Splice]:
    segments = list(_segments(data))

    def holding(marker: bytes, prefix: bytes) -> list[_Part]:
        return [s for s in segments if s.kind == marker and data.startswith(prefix, s.inside)]

    if any(b"c2pa" in data[each.inside : each.end] for each in holding(b"\xff\xeb", b"JP")):
        raise ValueError(_SIGNED)
    for each in holding(b"\xff\xe1", _XMP_PREFIX):
        yield from _xmp_edits(data, each.inside + len(_XMP_PREFIX), each.end, orientation)
    if found := holding(b"\xff\xe1", _EXIF_PREFIX):
        exif, block = found[0], data[found[0].inside : found[0].end]
        edits = [edit.moved(exif.inside) for edit in _exif_edits(block, orientation)]
        if (length := 2 + len(block) + growth(edits)) > 0xFFFF:
            raise ValueError("its EXIF data has no room for another field")
        edits.append(Splice(exif.start + 2, data[exif.start + 2 : exif.inside], length.to_bytes(2)))
        # A maker note may count the bytes from here to a preview behind the picture.
        pointing = growth(edits) and (found[1:] or _Tiff(block[len(_EXIF_PREFIX) :]).has_maker_note)
        anchored = pointing and (found[1:] or _has_trailer(data, segments[-1].end))
    else:
        block = _EXIF_PREFIX + _new_exif(orientation)
        after_jfif = next(each.start for each in segments if each.kind != b"\xff\xe0")
        edits = [Splice(after_jfif, b"", b"\xff\xe1" + (2 + len(block)).to_bytes(2) + block)]
        anchored = False
    if growth(edits):
        # An AFCP trailer counts its bytes from the start of the file.
        if anchored or data[-12:-8] in (b"AXS!", b"AXS*"):
            raise ValueError("adding the field would cut it off from the data behind its picture")
        for each in holding(b"\xff\xe2", b"MPF\0")[:1]:
            edits += _mpf_edits(data, each, edits)
    yield from edits


def _has_trailer(data: bytes, scan: int) -> bool:
    return bool(data[data.index(b"\xff\xd9", scan) + 2 :].strip(b"\0\xff"))


def _mpf_edits(data: bytes, segment: _Part, edits: list[Splice]) -> Iterator[Splice]:
    """The list of a file's pictures has the first one's length, and the way from it to the rest."""
    start = segment.inside + len(b"MPF\0")
    mpf = _Tiff(data[start : segment.end])
    table = mpf.number(mpf.first, _MP_ENTRIES)
    if table is None:
        return
    count = next(count for tag, _, count, _ in mpf.first.entries if tag == _MP_ENTRIES)
    behind = growth(edit for edit in edits if edit.offset > start)
    place = struct.Struct(mpf.order + "II")
    for position in range(table + 4, table + count, 16):
        length, offset = place.unpack_from(mpf.data, position)
        moved = (length, offset + behind) if offset else (length and length + growth(edits), 0)
        yield Splice(start + position, place.pack(length, offset), place.pack(*moved))


def _png(data: bytes, orientation: Orientation) -> Iterator[Splice]:
    def chunk(kind: bytes, inside: bytes) -> bytes:
        return len(inside).to_bytes(4) + kind + inside + zlib.crc32(kind + inside).to_bytes(4)

    chunks: list[_Part] = []
    while not chunks or chunks[-1].kind != b"IEND":
        start = chunks[-1].end if chunks else 8
        length, kind = struct.unpack_from(">I4s", data, start)
        chunks.append(_Part(kind, start, start + 8, start + 8 + length, start + 12 + length))
    kinds = [each.kind for each in chunks]
    if b"caBX" in kinds:
        raise ValueError(_SIGNED)
    if kinds[0] != b"IHDR" or b"IDAT" not in kinds or kinds.count(b"eXIf") > 1:
        raise ValueError("its chunks are out of order")
    exif: bytes | None = _new_exif(orientation)
    for number, each in enumerate(chunks):
        if each.kind not in (b"eXIf", b"iTXt", b"tEXt", b"zTXt"):
            continue
        whole, inside = data[each.start : each.end], data[each.inside : each.inside_end]
        if each.kind == b"eXIf":
            exif = b"".join(pieces(inside, _exif_edits(inside, orientation)))
            # Browsers read it only before the pixels.
            in_place = number < kinds.index(b"IDAT")
            yield Splice(each.start, whole, chunk(b"eXIf", exif) if in_place else b"")
            exif = None if in_place else exif
        elif inside.startswith(b"XML:com.adobe.xmp\0\0") and each.kind == b"iTXt":
            start = max(inside.find(b"<"), 0)
            edits = _xmp_edits(inside, start, len(inside), orientation)
            if edits:
                yield Splice(each.start, whole, chunk(b"iTXt", b"".join(pieces(inside, edits))))
        elif inside.lower().startswith((b"raw profile type exif", b"raw profile type app1")):
            raise ValueError("its EXIF data is in an old form, which a new field would hide")
    if exif:
        yield Splice(chunks[0].end, b"", chunk(b"eXIf", exif))


def _webp(data: bytes, orientation: Orientation) -> Iterator[Splice]:
    def chunk(kind: bytes, inside: bytes) -> bytes:
        return kind + len(inside).to_bytes(4, "little") + inside + bytes(len(inside) % 2)

    end = 8 + int.from_bytes(data[4:8], "little")
    chunks: list[_Part] = []
    while (start := chunks[-1].end if chunks else 12) < end:
        kind, length = struct.unpack_from("<4sI", data, start)
        inside_end = start + 8 + length
        chunks.append(_Part(kind, start, start + 8, inside_end, inside_end + length % 2))
    if chunks[-1].end != end or end > len(data):
        raise ValueError("its chunks do not add up to its length")
    by_kind = {each.kind: each for each in reversed(chunks)}
    if b"C2PA" in by_kind:
        raise ValueError(_SIGNED)
    first, has_exif = chunks[0], 0x08
    if first.kind == b"VP8X":
        flags = data[first.inside]
        edits = [Splice(first.inside, bytes([flags]), bytes([flags | has_exif]))]
    else:
        edits = [Splice(12, b"", chunk(b"VP8X", _extended_header(data, first, has_exif)))]
    xmp = by_kind.get(b"XMP ") or by_kind.get(b"XMP\0")
    if exif := by_kind.get(b"EXIF"):
        inside = data[exif.inside : exif.inside_end]
        edited = chunk(b"EXIF", b"".join(pieces(inside, _exif_edits(inside, orientation))))
        edits.append(Splice(exif.start, data[exif.start : exif.end], edited))
    else:
        before = xmp.start if xmp and xmp == chunks[-1] else end
        edits.append(Splice(before, b"", chunk(b"EXIF", _new_exif(orientation))))
    yield from edits
    yield Splice(4, data[4:8], (end - 8 + growth(edits)).to_bytes(4, "little"))
    if xmp:
        yield from _xmp_edits(data, xmp.inside, xmp.inside_end, orientation)


def _extended_header(data: bytes, picture: _Part, flags: int) -> bytes:
    """A simple WebP file has no place for metadata, until it gets this."""
    if picture.kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, picture.inside + 1)
        sides = (bits & 0x3FFF, bits >> 14 & 0x3FFF)
        flags |= bits >> 24 & 0x10  # alpha
    else:
        width, height = struct.unpack_from("<HH", data, picture.inside + 6)
        sides = ((width & 0x3FFF) - 1, (height & 0x3FFF) - 1)
    return bytes([flags, 0, 0, 0]) + b"".join(side.to_bytes(3, "little") for side in sides)


FORMATS: dict[str, Callable[[bytes, Orientation], Iterator[Splice]]] = {
    "JPEG": _jpeg,
    "TIFF": _tiff,
    "PNG": _png,
    "WebP": _webp,
}
