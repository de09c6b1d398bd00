"""Whatever is wrong with a container, reading it ends in a picture or in an error of ours."""

from contextlib import suppress

import pytest

from tests.mutations import mutations
from tests.photos.samples import by_pillow, dng, exif, saved, scene
from upkin.core.errors import PhotoError
from upkin.metadata.embedded import embedded_packet
from upkin.photos.decode import read_photo
from upkin.photos.inventory import take_inventory

WAYS = (
    *("jpeg restarts", "png frames", "webp frames", "gif", "bmp palette", "heic tiles", "avif"),
    *("tiff tiles", "tiff big", "tiff thumbnail first", "jxl", "jpeg 2000", "psd"),
)
SAMPLES = {way: lambda way=way: saved(way) for way in WAYS} | {
    "jpeg video": lambda: (
        by_pillow("JPEG", exif=exif(6))
        + b"\0\0\0\x10ftypmp42\0\0\0\0\0\0\0\x08moov\0\0\x10\x08mdat"
        + bytes(range(256)) * 16
    ),
    "dng": lambda: dng(scene()),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("way", SAMPLES)
def test_damage_is_an_error_and_never_a_crash(tmp_path, way):
    path, refused = tmp_path / f"a.{way.split()[0]}", 0
    for data in mutations(SAMPLES[way](), way, 25):
        path.write_bytes(data)
        try:
            pixels = read_photo(path, 32).pixels
        except PhotoError:
            refused += 1
            continue
        assert (pixels.ndim, pixels.shape[2], pixels.dtype, pixels.size > 0) == (3, 3, "u1", True)
        with suppress(PhotoError):
            assert take_inventory(path).frames >= 1
        with suppress(ValueError):
            embedded_packet(path)
    assert refused
