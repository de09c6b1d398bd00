"""TIFF of any depth and layout, reduced strip by strip so that a large scan needs little memory."""

import logging
from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image, TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from upkin.core.errors import IncompleteError, PhotoError
from upkin.core.orientation import Orientation
from upkin.photos.colour import as_shown, in_srgb
from upkin.photos.formats import directories, endings
from upkin.photos.formats.quiet import without_stderr
from upkin.photos.pixels import MAX_PIXELS, Photo, check_size, reduce_image, reduced_size

Block = tuple[NDArray[Any], int, int, int]

MAX_STRIP_BYTES = 1_000_000_000

_BAND_BYTES = 4_000_000
_COLOURS = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
}
_LEFT_TO_LIBTIFF = (
    COMPRESSION.CCITTRLE,
    COMPRESSION.CCITTFAX3,
    COMPRESSION.CCITTFAX4,
    COMPRESSION.OJPEG,
    COMPRESSION.JPEG,
)

logging.getLogger("tifffile").setLevel(logging.CRITICAL)
TiffImagePlugin.READ_LIBTIFF = True  # Pillow's own reader gets uncompressed YCbCr wrong


def read(file: BinaryIO, short_side: int) -> Photo:
    """The first page that is not marked as a thumbnail."""
    end = directories.end_of_pictures(directories.read_directories(file))
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        first = tiff.pages.first
        page = next(full_pages(tiff), first)
        check_size(page.imagewidth, page.imagelength, MAX_PIXELS)
        _check_end(file, page, end)
        embedded = Orientation.from_exif(int(first.tags.valueof("Orientation", 1)))
        pixels = _reduced(file, page, short_side)
        return Photo(pixels, embedded, page.imagewidth, page.imagelength, "TIFF", page.iccprofile)


def frames(file: BinaryIO, short_side: int) -> Iterator[NDArray[np.uint8]]:
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        for page in list(full_pages(tiff)) or [tiff.pages.first]:
            check_size(page.imagewidth, page.imagelength, MAX_PIXELS)
            yield as_shown(_reduced(file, page, short_side), page.iccprofile)


def full_pages(tiff: tifffile.TiffFile) -> Iterator[TiffPage]:
    first = tiff.pages.first
    below = (first.pages or ()) if first.is_reduced else ()
    pages = (each.aspage() for each in chain(below, tiff.pages))
    return (page for page in pages if not page.is_reduced)


def _reduced(file: BinaryIO, page: TiffPage, short_side: int) -> NDArray[np.uint8]:
    if page.photometric not in _COLOURS or page.compression in _LEFT_TO_LIBTIFF:
        return _through_libtiff(file, page, short_side)
    size = reduced_size(page.imagewidth, page.imagelength, short_side)
    with np.errstate(all="ignore"):  # floats may be of any size
        return reduce_image(_image(page, _averages(file, page, size)), size)


def _check_end(file: BinaryIO, page: TiffPage, end: int) -> None:
    if page.compression != COMPRESSION.NONE:
        endings.check_compressed_end(file, end)
    else:
        bits = (page.tilewidth or page.imagewidth) * page.shaped[-1] * page.bitspersample
        endings.check_uncompressed_end(file, page.dataoffsets[0], end, -(-bits // 8))
    if not any(page.databytecounts):  # the writer has yet to fill in its table
        raise IncompleteError(endings.ENDS_EARLY)


def _through_libtiff(file: BinaryIO, page: TiffPage, short_side: int) -> NDArray[np.uint8]:
    """Fax, JPEG and YCbCr data. Pillow turns a TIFF as it loads, so that is undone."""
    check_size(page.imagewidth, page.imagelength)
    file.seek(0)
    image = TiffImagePlugin.TiffImageFile(file)
    image.seek(page.index)
    applied = Orientation.from_exif(image.getexif().get(274))
    with without_stderr():
        image.load()
    return applied.inverse().apply(reduce_image(image, reduced_size(*image.size, short_side)))


def _averages(file: BinaryIO, page: TiffPage, size: tuple[int, int]) -> NDArray[np.float32]:
    """(rows, columns, samples): the page averaged down to at most four times `size`."""
    height, width = page.imagelength, page.imagewidth
    cells = 2 if height >= 8 * size[1] else 4  # few pixels make for uneven cells
    row_of = np.arange(height) * min(height, cells * size[1]) // height
    column_of = np.arange(width) * min(width, cells * size[0]) // width
    palette = page.photometric == PHOTOMETRIC.PALETTE
    depth = 3 if palette else min(page.samplesperpixel, 5)
    sums = np.zeros((row_of[-1] + 1, column_of[-1] + 1, depth), np.float32)
    for block, plane, top, left in _joined(_blocks(file, page)):
        block = _samples(page, block[: height - top, : width - left], plane)[..., : depth - plane]
        rows, row_starts = np.unique(row_of[top:][: block.shape[0]], return_index=True)
        columns, column_starts = np.unique(column_of[left:][: block.shape[1]], return_index=True)
        for row, part in zip(rows, np.split(block, row_starts[1:]), strict=True):
            added = np.add.reduceat(part.sum(axis=0, dtype=np.float32), column_starts)
            sums[row, columns[0] : columns[-1] + 1, plane : plane + block.shape[2]] += added
    sums /= np.outer(np.bincount(row_of), np.bincount(column_of))[..., None]
    return sums


def _joined(blocks: Iterator[Block]) -> Iterator[Block]:
    """Strips as bands: many programs write a strip for each row or two."""
    band: list[Block] = []
    for block in blocks:
        if band:
            last, plane, top, left = band[-1]
            if (
                block[1:] != (plane, top + len(last), left)
                or len(band) * last.nbytes > _BAND_BYTES // 2
            ):
                yield _stacked(band)
                band = []
        band.append(block)
    if band:
        yield _stacked(band)


def _stacked(band: list[Block]) -> Block:
    return (np.vstack([block[0] for block in band]), *band[0][1:]) if band[1:] else band[0]


def _blocks(file: BinaryIO, page: TiffPage) -> Iterator[Block]:
    """Strips or tiles as (rows, columns, samples), each with its plane, top and left."""
    planes, _, height, width, samples = page.shaped
    if page.is_final and page.dtype:  # scanners write one plain strip, which may be 400 MB
        dtype = page.dtype.newbyteorder(page.parent.byteorder)
        row_bytes = width * samples * dtype.itemsize
        rows = max(1, _BAND_BYTES // row_bytes)
        for plane in range(planes):
            for top in range(0, height, rows):
                start = page.dataoffsets[0] + (plane * height + top) * row_bytes
                data = endings.read_at(file, start, min(rows, height - top) * row_bytes)
                yield np.frombuffer(data, dtype).reshape(-1, width, samples), plane, top, 0
        return
    if np.prod(page.chunks, dtype=float) * page.bitspersample / 8 > MAX_STRIP_BYTES:
        raise PhotoError("the TIFF has a compressed strip of over 1 GB; save it in smaller strips")
    for block, (plane, _, top, left, _), _ in page.segments(maxworkers=1, buffersize=_BAND_BYTES):
        if block is None:
            raise PhotoError("the TIFF is damaged: a strip of the picture is missing")
        yield block[0], plane, top, left


def _samples(page: TiffPage, block: NDArray[Any], plane: int) -> NDArray[Any]:
    """Values that can be averaged."""
    if page.photometric == PHOTOMETRIC.PALETTE:
        return np.asarray(page.colormap).T[block[..., 0].astype(np.intp)]
    if page.photometric == PHOTOMETRIC.CIELAB:  # a and b are signed
        signs = np.array([0, 1, 1, 0, 0], block.dtype)[plane : plane + block.shape[2]]
        return block ^ (signs << page.bitspersample - 1)
    return np.nan_to_num(block, posinf=1, neginf=0) if block.dtype.kind == "f" else block


def _image(page: TiffPage, averages: NDArray[np.float32]) -> Image.Image:
    """8-bit RGB on white paper, from samples in the page's own range and colour space."""
    mode = _COLOURS[PHOTOMETRIC(page.photometric)]
    values = np.clip(averages / _full_scale(page, averages), 0, 1)
    colours = values[..., : len(mode)]
    kind = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
    # An unspecified extra sample is no alpha. Film scanners keep their infrared channel there.
    has_alpha = kind != EXTRASAMPLE.UNSPECIFIED and values.shape[2] > len(mode)
    alpha = values[..., len(mode) : len(mode) + 1]
    if has_alpha and kind == EXTRASAMPLE.ASSOCALPHA:
        colours = np.minimum(colours / np.maximum(alpha, 1e-6), 1)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colours = 1 - colours
    bands = [Image.fromarray(band) for band in _bytes(colours).transpose(2, 0, 1)]
    image = in_srgb(Image.merge(mode, bands), page.iccprofile if mode == "CMYK" else None)
    if has_alpha:
        image.putalpha(Image.fromarray(_bytes(alpha[..., 0])))
    return image


def _full_scale(page: TiffPage, averages: NDArray[np.float32]) -> float:
    """The value of white."""
    scales = [2.0**page.bitspersample - 1]
    if page.photometric == PHOTOMETRIC.PALETTE:
        return 65535 if np.asarray(page.colormap).max() > 255 else 255
    if page.sampleformat == tifffile.SAMPLEFORMAT.INT:
        scales = [2.0 ** (page.bitspersample - 1) - 1]
    if page.sampleformat == tifffile.SAMPLEFORMAT.IEEEFP and np.percentile(averages, 90) <= 4:
        return 1  # with highlights above it, perhaps
    if page.bitspersample >= 32 or page.sampleformat == tifffile.SAMPLEFORMAT.IEEEFP:
        scales = [255, 65535, *scales]  # scientific programs keep the range of the source
    return next((scale for scale in scales if averages.max() <= scale * 1.001), scales[-1])


def _bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    return np.asarray(values * 255 + 0.5).astype(np.uint8)
