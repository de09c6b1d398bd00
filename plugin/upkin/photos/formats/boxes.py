"""The boxes of HEIF, AVIF and CR3 files (ISO 14496-12): where the data ends, and how it is turned.

libheif applies a picture's rotation without saying what it was, and decodes a thumbnail of a file
whose picture is missing.
"""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from upkin.core.errors import IncompleteError, PhotoError
from upkin.core.orientation import Orientation
from upkin.photos.formats import endings

_MAX_META_BYTES = 16_000_000
_CODED_PICTURES = (b"hvc1", b"av01", b"avc1", b"jpeg")


def top_boxes(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Type, start and end of each box's contents, as far as they are boxes."""
    position, size = 0, endings.size_of(file)
    while position + 8 <= size:
        length, kind = struct.unpack(">I4s", endings.read_at(file, position, 8))
        start = position + 8
        if length == 1:
            length, start = int.from_bytes(endings.read_at(file, start, 8)), start + 8
        end = position + length if length else size
        if end < start or not (kind.isascii() and kind.decode().isprintable()):
            return
        yield kind, start, end
        position = end


def check_media_end(file: BinaryIO, zeros_allowed: int) -> None:
    ends = [end for kind, _, end in top_boxes(file) if kind == b"mdat"]
    if not ends:
        raise IncompleteError(endings.ENDS_EARLY)
    endings.check_compressed_end(file, max(ends), zeros_allowed)


class Meta:
    """The `meta` box, which describes the items of a HEIF file."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        start, end = next(((s, e) for kind, s, e in top_boxes(file) if kind == b"meta"), (0, 0))
        if not end:
            raise IncompleteError(endings.ENDS_EARLY)
        if end - start > _MAX_META_BYTES:
            raise PhotoError("the file is damaged: its table of contents is too long")
        if endings.start_of_zeros(file) <= end:
            raise IncompleteError(endings.ENDS_EARLY)
        self._boxes = dict(inner_boxes(endings.read_at(file, start, end - start)[4:]))

    def check_complete(self) -> None:
        pictures, zeros = set(self._coded_pictures()), endings.start_of_zeros(self._file)
        for item, start, end in self._extents():
            if end > endings.size_of(self._file):
                raise IncompleteError(endings.ENDS_EARLY)
            # EXIF is often padded with zeros, but does not begin with them.
            if zeros <= start < end - 8 or (item in pictures and end - zeros > 64):
                raise IncompleteError(endings.ENDS_IN_ZEROS)
        check_media_end(self._file, zeros_allowed=endings.size_of(self._file))

    def picture_spans(self) -> list[tuple[int, int]]:
        pictures = set(self._coded_pictures())
        return [(start, end) for item, start, end in self._extents() if item in pictures]

    def auxiliary_kinds(self) -> bytes:
        """The names of the pictures that go with the main one: alpha, depth, a gain map."""
        properties = inner_boxes(dict(inner_boxes(self._boxes[b"iprp"]))[b"ipco"])
        names = [data for kind, data in properties if kind == b"auxC"]
        return b" ".join([*names, b"gainmap" * (b"tmap" in self._boxes[b"iinf"])])

    def transformation(self) -> Orientation:
        """The primary picture's `irot` and `imir` properties, in the order that the file gives."""
        result = Orientation.NORMAL
        for kind, data in self._primary_properties():
            if kind == b"irot":
                result = result.then(Orientation.of(90 * (data[0] & 3)).inverse())
            elif kind == b"imir":
                result = result.then(Orientation.MIRROR if data[0] & 1 else Orientation.MIRROR_180)
        return result

    def _primary_properties(self) -> Iterator[tuple[bytes, bytes]]:
        primary = int.from_bytes(self._boxes[b"pitm"][4:])
        parts = list(inner_boxes(self._boxes[b"iprp"]))
        properties = list(inner_boxes(dict(parts)[b"ipco"]))
        for table in (_Table(data) for kind, data in parts if kind == b"ipma"):
            width = 2 if table.flags & 1 else 1
            for _ in range(table.number(4)):
                item = table.number(4 if table.version else 2)
                for _ in range(table.number(1)):
                    index = table.number(width) % (1 << 8 * width - 1)  # less the "essential" bit
                    if item == primary and index:
                        yield properties[index - 1]

    def _coded_pictures(self) -> Iterator[int]:
        items = _Table(self._boxes[b"iinf"])
        items.number(4 if items.version else 2)
        for _, data in inner_boxes(items.rest()):
            entry = _Table(data)
            item = entry.number(4 if entry.version > 2 else 2)
            if entry.rest()[2:6] in _CODED_PICTURES:
                yield item

    def _extents(self) -> Iterator[tuple[int, int, int]]:
        """Item, start and end of each piece of data that `iloc` places in the file."""
        table = _Table(self._boxes[b"iloc"])
        offset_size, length_size = divmod(table.number(1), 16)
        base_size, index_size = divmod(table.number(1), 16)
        id_size = 4 if table.version > 1 else 2
        for _ in range(table.number(id_size)):
            item = table.number(id_size)
            elsewhere = table.number(4 if table.version else 2)
            base = table.number(base_size)
            for _ in range(table.number(2)):
                table.number(index_size if table.version else 0)
                start = base + table.number(offset_size)
                end = start + table.number(length_size)
                if not elsewhere:
                    yield item, start, end


class _Table:
    """The big-endian numbers of a box that begins with a version and flags."""

    def __init__(self, data: bytes) -> None:
        self._stream = BytesIO(data)
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        data = self._stream.read(size)
        if len(data) < size:
            raise PhotoError("the file is damaged: a table in its header is too short")
        return int.from_bytes(data)

    def rest(self) -> bytes:
        return self._stream.read()


def inner_boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    return ((kind, data[start:end]) for kind, start, end in top_boxes(BytesIO(data)))
