"""HEIC and AVIF.

The stored pixels are the coded ones, before the container's rotation and mirror: digiKam and
darktable apply a sidecar's orientation or a flip to those. Cameras state one turn twice, in the
container and in EXIF, so EXIF counts only where the container has no turn.
"""

from collections.abc import Iterator, Mapping
from typing import Any, BinaryIO

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import AvifImagePlugin

from upkin.core.orientation import Orientation
from upkin.photos import colour
from upkin.photos.formats.boxes import Meta
from upkin.photos.pixels import Photo, check_size, reduce_image, reduced_size

# An iPhone's thumbnail has 240 pixels to our 256, and costs a hundredth of the picture.
_THUMBNAIL_SHARE = 0.9

pillow_heif.options.DECODE_THREADS = 0
pillow_heif.options.DEPTH_IMAGES = pillow_heif.options.AUX_IMAGES = False
AvifImagePlugin.DEFAULT_MAX_THREADS = 1


def read_heic(file: BinaryIO, short_side: int, exact: bool = False) -> Photo:
    container = _transformation(file)
    image = pillow_heif.HeifImageFile(file)
    width, height = image.size
    check_size(width, height)
    embedded = _embedded(container, image.info["original_orientation"])
    if not exact:
        image.draft(None, reduced_size(width, height, round(short_side * _THUMBNAIL_SHARE)))
    shown = reduce_image(image, reduced_size(*image.size, short_side))
    if container.swaps_sides:
        width, height = height, width
    stored = container.inverse().apply(shown)
    return Photo(stored, embedded, width, height, "HEIC", _profile(image.info))


def heic_frames(file: BinaryIO, short_side: int) -> Iterator[NDArray[np.uint8]]:
    """The pictures of a file that has several, the primary one first."""
    back = _transformation(file).inverse()
    pictures = pillow_heif.open_heif(file)
    if len(pictures) > 1:
        for picture in sorted(pictures, key=lambda picture: not picture.info["primary"]):
            check_size(*picture.size)
            pixels = reduce_image(picture.to_pillow(), reduced_size(*picture.size, short_side))
            yield colour.as_shown(back.apply(pixels), _profile(picture.info))


def read_avif(file: BinaryIO, short_side: int) -> Photo:
    container = _transformation(file)
    # Pillow overwrites the EXIF value with the container's. libheif can tell it without a decoder.
    header = pillow_heif.open_heif(file)
    check_size(*header.size)
    embedded = _embedded(container, pillow_heif.set_orientation(header.info))
    file.seek(0)
    image = AvifImagePlugin.AvifImageFile(file)
    pixels = reduce_image(image, reduced_size(*image.size, short_side))
    return Photo(pixels, embedded, image.width, image.height, "AVIF", _profile(header.info))


def _profile(info: Mapping[Any, Any]) -> bytes | None:
    if "icc_profile" in info or not (numbers := info.get("nclx_profile")):
        return info.get("icc_profile")
    primaries = colour.PRIMARIES.get(numbers["color_primaries"], colour.PRIMARIES[1])
    gamma = colour.GAMMAS.get(numbers["transfer_characteristics"])
    return colour.described_profile(primaries, gamma)


def _transformation(file: BinaryIO) -> Orientation:
    meta = Meta(file)
    meta.check_complete()
    file.seek(0)
    return meta.transformation()


def _embedded(container: Orientation, exif: int | None) -> Orientation:
    return Orientation.from_exif(exif) if container is Orientation.NORMAL else container
