"""JPEG 2000, which OpenJPEG decodes directly at any of the halved sizes that the file holds."""

import struct
from typing import BinaryIO

from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from upkin.core.errors import IncompleteError
from upkin.photos.formats import boxes, endings
from upkin.photos.pixels import Photo, check_size, exif_orientation, reduce_image, reduced_size

_START, _END, _CODING_STYLE = b"\xff\x4f", b"\xff\xd9", 0xFF52
_EXIF_BOX = b"JpgTiffExif->JP2"


class _Reducible(Jpeg2KImageFile):
    def halve(self, times: int) -> None:
        """Pillow's own `reduce` rounds the size to the nearest, where the format rounds up."""
        self._size = (-(-self.width >> times), -(-self.height >> times))
        tile = self.tile[0]
        assert isinstance(tile.args, tuple)
        arguments = (tile.args[0], times, *tile.args[2:])
        self.tile = [tile._replace(extents=(0, 0, *self.size), args=arguments)]


def read(file: BinaryIO, short_side: int) -> Photo:
    start, end = codestream(file)
    endings.check_compressed_end(file, end)
    if endings.read_at(file, min(end, endings.start_of_zeros(file)) - 2, 2) != _END:
        raise IncompleteError(endings.ENDS_EARLY)
    levels, metadata = _levels(file, start), _metadata(file)
    file.seek(0)
    image = _Reducible(file)
    width, height = image.size
    check_size(width, height)
    image.info.update(metadata)
    # To twice the size wanted, since the wavelet's own halving shifts the picture a little.
    image.halve(min(levels, max(1, min(width, height) // short_side // 2).bit_length() - 1))
    pixels = reduce_image(image, reduced_size(width, height, short_side))
    profile = image.info.get("icc_profile")
    return Photo(pixels, exif_orientation(image), width, height, "JPEG 2000", profile)


def codestream(file: BinaryIO) -> tuple[int, int]:
    """Its start and end, whether it is bare or in a JP2 file's box."""
    if endings.read_at(file, 0, 2) == _START:
        return 0, endings.size_of(file)
    for kind, start, end in boxes.top_boxes(file):
        if kind == b"jp2c":
            return start, end
    raise IncompleteError(endings.ENDS_EARLY)


def depth(file: BinaryIO) -> int:
    return 1 + endings.read_at(file, codestream(file)[0] + 42, 1)[0] % 128


def _levels(file: BinaryIO, start: int) -> int:
    position = start + len(_START)
    while True:
        marker, length, levels = struct.unpack(">HH5xB", endings.read_at(file, position, 10))
        if marker == _CODING_STYLE:
            return int(levels)
        if marker < 0xFF00:
            return 0
        position += 2 + length


def _metadata(file: BinaryIO) -> dict[str, bytes]:
    found = {}
    for kind, start, end in boxes.top_boxes(file):
        data = endings.read_at(file, start, end - start) if kind in (b"jp2h", b"uuid") else b""
        if data.startswith(_EXIF_BOX):
            found["exif"] = data.removeprefix(_EXIF_BOX)
        elif kind == b"jp2h" and (box := dict(boxes.inner_boxes(data)).get(b"colr", b"\1"))[0] > 1:
            found["icc_profile"] = box[3:]
    return found
