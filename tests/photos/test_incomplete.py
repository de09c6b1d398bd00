"""A file that is not all there is an error with a cause, never a grey or black picture."""

import contextlib
import random
import struct

import numpy as np
import pytest

from tests.photos import samples
from tests.photos.samples import by_pillow, scene
from upkin.core.errors import IncompleteError, PhotoError

WAYS = [*samples.IN_COLOUR, *samples.IN_GREY]


def assert_incomplete(read, data, name="photo.jpg"):
    for length in (0, 1, 3, 12, 30, 100, len(data) // 7, len(data) // 2, len(data) * 9 // 10):
        with pytest.raises(IncompleteError, match=r"empty|ends early"):
            read(data[:length], name)
    for length in (0, len(data) // 7, len(data) * 4 // 7):
        with pytest.raises(IncompleteError, match="ends"):
            read(data[:length].ljust(len(data), b"\0"), name)


# Zeros are too common in plain rows of one bit a pixel to mean anything.
@pytest.mark.parametrize("way", [way for way in WAYS if "dithered" not in way])
def test_a_file_cut_short_or_ending_in_zeros_is_incomplete(read, way):
    assert_incomplete(read, samples.saved(way))


def test_a_raw_file_is_incomplete_even_with_its_preview_there(read):
    data = samples.dng(scene(), preview=scene())
    assert data.rindex(b"\xff\xd9", 0, len(data) // 2) > 10_000
    assert_incomplete(read, data, "photo.dng")


def test_a_panasonic_file_is_incomplete_though_libraw_does_not_notice(read):
    tags = [(1, 7, 4, 0x30303330), (2, 3, 1, 1400), (3, 3, 1, 1000), (6, 3, 1, 1000)]
    tags += [(7, 3, 1, 1400), (10, 3, 1, 12), (11, 3, 1, 34316), (0x2D, 3, 1, 4)]
    tags += [(0x10F, 2, 10, 200), (0x110, 2, 9, 210), (0x118, 4, 1, 512)]
    head = b"IIU\0" + struct.pack("<IH", 8, len(tags))
    head += b"".join(struct.pack("<HHII", *tag) for tag in tags)
    head = (head.ljust(200, b"\0") + b"Panasonic\0DMC-TEST").ljust(512, b"\0")
    fourteen_grey_pixels = bytes.fromhex("08082020200004408080800002020208")
    data = head + fourteen_grey_pixels * 98 * 1024
    assert read(data).format == "RAW"
    for length in (len(data) // 2, len(data) - 0x4000):
        with pytest.raises(IncompleteError):
            read(data[:length])


def test_real_raw_and_heif_files_are_incomplete_when_cut(read, shared):
    files = [path for kind in ("raw", "heif", "avif") for path in shared.glob(f"formats/{kind}/*")]
    assert files
    for path in files:
        if path.suffix != ".xmp":
            assert_incomplete(read, path.read_bytes(), path.name)


def test_a_thumbnail_does_not_pass_for_the_end_of_a_jpeg(read):
    data = by_pillow("JPEG", exif=samples.exif(1) + by_pillow("JPEG", pixels=scene()[::9, ::9]))
    assert_incomplete(read, data)


def test_a_jpeg_that_was_closed_too_soon_is_not_shown_half_grey(read):
    data = by_pillow("JPEG")
    with pytest.raises(IncompleteError, match="grey"):
        read(data[: len(data) // 2] + b"\xff\xd9")


def test_a_jpeg_that_runs_out_for_its_lost_sectors_is_called_damaged(read):
    data = by_pillow("JPEG", pixels=np.tile(scene(), (2, 2, 1)), quality=98)
    with pytest.raises(PhotoError, match="damaged: part of its data is zeros"):
        read(data[:8192] + bytes(1024) + data[40_960:])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "TIFF"])
def test_plain_grey_and_black_are_no_sign_of_damage(read, kind):
    rows, columns = np.indices((800, 1000))
    bright = np.tile(scene(), (4, 4, 1))[:, :1000] | 1
    shapes = [
        rows < 0,
        rows < 500,
        (rows - 300) ** 2 + (columns - 500) ** 2 < 200**2,
        rows < 500 + columns / 50,
        rows < 500 - columns / 50,
        (rows < 300) | ((rows < 600) & (columns < 500)),
    ]
    for shape in shapes:
        for level in (0, 128) if kind == "JPEG" else (0,):
            pixels = np.where(shape[..., None], bright, np.uint8(level))
            data = by_pillow(kind, pixels=pixels, method=0, compress_level=1)
            assert read(data).pixels[-1, -1, 0] == pytest.approx(level, abs=2)


def test_exif_padded_with_zeros_is_no_sign_of_damage(read):
    padded = samples.exif(1) + bytes(30_000)
    for data in by_pillow("WEBP", exif=padded), samples.heic(scene(), exif=padded):
        assert data.endswith(bytes(20_000))
        assert samples.difference(read(data).pixels, scene()) < 3


@pytest.mark.parametrize("way", [*WAYS, "dng"])
def test_damage_anywhere_gives_a_picture_or_a_quiet_error(read, way):
    data = samples.dng(scene()) if way == "dng" else samples.saved(way)
    chance = random.Random(way)
    for start, end in [(0, 300), (0, len(data)), (len(data) - 300, len(data))] * 2:
        damaged = bytearray(data)
        for _ in range(5):
            damaged[chance.randrange(start, end)] = chance.randrange(256)
        with contextlib.suppress(PhotoError):
            assert read(damaged).pixels.shape[2] == 3
