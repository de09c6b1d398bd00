"""What a file holds besides its first picture, and damage that decoders pass over."""

import random
import struct
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from tests.photos import samples
from tests.photos.samples import by_pillow, difference, scene
from upkin.photos.decode import read_frames
from upkin.photos.inventory import take_inventory


@pytest.fixture
def inventory(tmp_path):
    def inventory(data):
        (tmp_path / "photo").write_bytes(data)
        return take_inventory(tmp_path / "photo")

    return inventory


def video(seed=0):
    boxes = {b"ftyp": b"mp42\0\0\0\0", b"mdat": random.Random(seed).randbytes(9000), b"moov": b"x"}
    return b"".join(struct.pack(">I", len(data) + 8) + kind + data for kind, data in boxes.items())


def filled(data, start, length=512, value=b"\0"):
    return data[:start] + value * length + data[start + length :]


def two_heics():
    pictures = pillow_heif.from_pillow(Image.fromarray(scene()))
    pictures.add_from_pillow(Image.fromarray(scene()[::-1]))
    pictures.save(file := BytesIO(), quality=70, enc_params={"preset": "ultrafast"})
    return file.getvalue()


@pytest.mark.parametrize("way", samples.IN_COLOUR | samples.IN_GREY)
def test_a_whole_file_has_no_damage_and_as_many_frames_as_are_read(inventory, way, tmp_path):
    found = inventory(samples.saved(way))
    assert found.damage is None
    assert found.frames == len(list(read_frames(tmp_path / "photo", 32)))
    assert found.frames == 1 + way.endswith(("frames", "pages"))


@pytest.mark.parametrize("way", [way for way in samples.IN_COLOUR if "-bit" in way])
def test_depth_is_told(inventory, way):
    assert f" {inventory(samples.saved(way)).bits}-bit" in way


def test_no_public_file_is_called_damaged(shared):
    files = [*shared.glob("formats/**/*.*"), *shared.glob("photos/camera/*")]
    found = {path.name: take_inventory(path) for path in files if path.suffix != ".xmp"}
    assert {name for name, each in found.items() if each.damage} == set()
    assert found["anim.webp"].frames > 1
    assert found["lossy_alpha.webp"].extras == {"transparency"}
    assert found["Nikon D90.jpg"].extras == found["IMG_2682.heic"].extras == set()


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF", "AVIF", "HEIC", "JXL"])
def test_every_frame_or_page_is_read(kind, tmp_path):
    makers = {"HEIC": two_heics, "JXL": lambda: samples.saved("jxl frames")}
    (tmp_path / "a").write_bytes(makers.get(kind, lambda: samples.two_frames(kind))())
    first, second = read_frames(tmp_path / "a")
    assert max(difference(first, scene()), difference(second, scene()[::-1])) < 4
    assert take_inventory(tmp_path / "a").frames == 2


def test_a_motion_photo_has_a_video_that_is_told_from_another(inventory):
    for still, box in (by_pillow("JPEG"), b""), (samples.saved("heic"), b"\0\0\0\0mpvd"):
        one, other = (inventory(still + box + video(seed)) for seed in (1, 2))
        assert (one.extras, one.damage) == ({"video"}, None)
        assert one.appended != other.appended
        assert inventory(still).extras == set()


def test_a_video_that_is_cut_short_is_damage(inventory):
    data = by_pillow("JPEG") + video()
    for cut in data[:-5000], data[:-5000] + bytes(5000):
        assert inventory(cut).damage == "its video is cut short"


def test_what_follows_a_jpeg_is_named(inventory):
    jpeg = by_pillow("JPEG")
    assert inventory(samples.two_frames("MPO")).extras == {"second picture"}
    assert inventory(jpeg + by_pillow("JPEG", xmp=b"hdrgm:Version")).extras == {"gain map"}
    assert inventory(jpeg + random.Random(0).randbytes(9000)).extras == {"appended data"}
    assert inventory(jpeg + bytes(90_000)).extras == inventory(jpeg + b"SEFT").extras == set()


def test_layers_infrared_and_transparency_are_named(inventory):
    assert inventory(samples.by_magick("psd", "(", "+clone", ")", "(", "+clone", ")")).extras == {
        "layers"
    }
    assert inventory(samples.saved("psd")).extras == set()
    assert inventory(samples.saved("tiff infrared")).extras == {"infrared"}
    assert inventory(by_pillow("PNG", "RGBA", samples.with_fourth(9))).extras == {"transparency"}
    assert inventory(samples.saved("png alpha")).extras == set()


@pytest.mark.parametrize(
    "options",
    [{}, {"optimize": True, "quality": 30}, {"progressive": True}, {"restart_marker_rows": 1}],
    ids=["plain", "optimised", "progressive", "restarts"],
)
def test_a_lost_sector_in_a_jpeg_is_damage(inventory, options):
    data = by_pillow("JPEG", pixels=np.tile(scene(), (2, 2, 1)), **options)
    for start in 4096, len(data) // 2, len(data) * 3 // 4:
        for value in b"\0", b"\xff":
            assert inventory(filled(data, start, value=value)).damage, (start, value)


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}], ids=str)
def test_plain_areas_that_are_coded_as_zeros_are_no_damage(inventory, options):
    for level in 0, 128, 255:
        pixels = np.full((1600, 1200, 3), level, np.uint8)
        pixels[700:900, 400:700] = scene()
        data = by_pillow("JPEG", pixels=pixels, **options)
        assert not options.get("optimize") or bytes(512) in data
        assert inventory(data).damage is None


def test_black_areas_in_plain_rows_are_no_damage(inventory):
    pixels = np.zeros((600, 900, 3), np.uint8)
    pixels[200:400, 300:600] = scene()
    for kind in "TIFF", "BMP":
        assert inventory(by_pillow(kind, pixels=pixels)).damage is None


@pytest.mark.parametrize(
    "way", ["tiff", "tiff 16-bit", "bmp", "heic", "avif", "png", "webp", "jpeg 2000", "psd 16-bit"]
)
def test_a_lost_sector_in_other_formats_is_damage(inventory, way):
    data = samples.saved(way)
    assert inventory(filled(data, len(data) * 3 // 4 // 512 * 512)).damage


def test_a_copy_that_stopped_at_the_start_of_a_row_is_damage(inventory):
    data = samples.by_tifffile(scene()[:, :256] | 1)
    assert inventory(filled(data, 81_920, len(data) - 81_920)).damage


def test_a_raw_file_with_zeros_for_sensor_data_is_damaged_though_its_preview_shows(inventory, read):
    data = samples.dng(scene(), preview=scene())
    hollow = filled(data, len(data) - 100_001, 90_000)
    assert difference(read(hollow, short_side=100).pixels, scene()) < 3
    assert (inventory(hollow).damage, inventory(data).damage) == ("part of its data is zeros", None)
