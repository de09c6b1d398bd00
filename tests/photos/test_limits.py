"""The largest photos that people have work, and larger claims are refused, in capped processes."""

import os
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile

from tests.photos import samples
from tests.photos.samples import by_pillow, difference, scene

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")

CAPPED = """
import resource, sys
from pathlib import Path
import numpy
from upkin.core.errors import PhotoError
from upkin.photos.decode import read_photo
from upkin.photos.formats import heif, tiff

mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (mapped + 200_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for path in map(Path, sys.argv[1:]):
    try:
        photo = read_photo(path)
        numpy.save(path.with_suffix(".npy"), photo.pixels)
        print(photo.width, photo.height)
    except PhotoError as error:
        print(error)
"""


def read_capped(*paths):
    """With 200 MB beyond the libraries themselves, and 20 seconds of processor time."""
    environment = os.environ | {"OPENCV_FOR_THREADS_NUM": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", CAPPED, *paths]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    return done.stdout.splitlines()


def enlarged_rows(width, height):
    columns = np.arange(width) * scene().shape[1] // width
    return (scene()[row * scene().shape[0] // height, columns] for row in range(height))


def with_jpeg_size(data, width, height):
    frame = max(data.find(b"\xff\xc0"), data.find(b"\xff\xc2"))
    return data[: frame + 5] + struct.pack(">HH", height, width) + data[frame + 9 :]


def test_a_panorama_of_220_megapixels_is_read_at_reduced_size(tmp_path):
    # Restart markers let one encoded band be repeated, so the test need not hold 660 MB either.
    band = np.array([next(enlarged_rows(27_500, 1))] * 16)
    data = by_pillow("JPEG", pixels=band, restart_marker_rows=1)
    start = data.index(b"\xff\xda") + 14
    rows = (data[start:-2] + bytes([0xFF, 0xD0 + row % 8]) for row in range(499))
    path = tmp_path / "panorama.jpg"
    path.write_bytes(with_jpeg_size(data[:start], 27_500, 8000) + b"".join(rows) + data[start:])
    assert read_capped(path) == ["27500 8000"]
    assert difference(np.load(path.with_suffix(".npy")), np.array([band[0, ::50]] * 160)) < 3


def test_a_16_bit_a3_scan_at_600_dpi_is_read(tmp_path):
    path, width, height = tmp_path / "scan.tif", 9921, 7016
    rows = map(samples.deep, enlarged_rows(width, height))
    tifffile.imwrite(path, rows, shape=(height, width, 3), dtype=np.uint16, photometric="rgb")
    try:
        assert read_capped(path) == ["9921 7016"]
    finally:
        path.unlink()
    assert difference(np.load(path.with_suffix(".npy")), cv2.resize(scene(), (283, 200))) < 3


def test_claims_past_the_limits_are_refused_before_decoding(tmp_path):
    png = by_pillow("PNG")
    header = b"IHDR" + struct.pack(">II", 16_000, 16_000) + png[24:29]
    side, claimed = struct.pack("<II", 300, 200), struct.pack("<II", 16_000, 16_000)

    def tiff(width, height):
        data = samples.by_tifffile(scene(), compression="zlib", metadata=None)
        for tag, old, new in ((256, 300, width), (257, 200, height)):
            data = data.replace(*(struct.pack("<HHII", tag, 4, 1, each) for each in (old, new)))
        return data

    files = {
        "a.jpg": with_jpeg_size(by_pillow("JPEG"), 23_000, 23_000),
        "progressive.jpg": with_jpeg_size(by_pillow("JPEG", progressive=True), 16_000, 16_000),
        "a.png": png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:],
        "a.bmp": by_pillow("BMP").replace(side, claimed, 1),
        "a.gif": b"GIF89a" + struct.pack("<HH", 16_000, 16_000) + by_pillow("GIF")[10:],
        "a.webp": by_pillow("WEBP").replace(
            struct.pack("<HH", 300, 200), struct.pack("<HH", 16_000, 16_000), 1
        ),
        "a.heic": samples.saved("heic").replace(
            struct.pack(">II", 300, 200), struct.pack(">II", 16_000, 16_000)
        ),
        "a.avif": samples.saved("avif").replace(
            struct.pack(">II", 300, 200), struct.pack(">II", 16_000, 16_000)
        ),
        "a.tif": tiff(23_000, 23_000),
        "thin.tif": tiff(400_000_000, 1),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    answers = dict(zip(files, read_capped(*(tmp_path / name for name in files)), strict=True))
    assert {name: answer for name, answer in answers.items() if "the limit" not in answer} == {}
