"""One photo saved in any usual way gives one picture, turned once."""

import struct
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
import rawpy
from PIL import Image, ImageCms, PngImagePlugin

from tests.photos import samples
from tests.photos.samples import by_pillow, by_tifffile, deep, difference, exif, scene
from upkin.core.errors import IncompleteError, PhotoError
from upkin.core.orientation import Orientation

TURNED = {
    "jpeg": lambda pixels, turn: by_pillow("JPEG", pixels=pixels, exif=exif(turn)),
    "png": lambda pixels, turn: by_pillow("PNG", pixels=pixels, exif=exif(turn)),
    "webp": lambda pixels, turn: by_pillow("WEBP", pixels=pixels, exif=exif(turn)),
    "tiff": lambda pixels, turn: by_tifffile(pixels, extratags=[(274, "H", 1, int(turn))]),
    "tiff jpeg": lambda pixels, turn: by_pillow(
        "TIFF", pixels=pixels, compression="jpeg", tiffinfo={274: int(turn)}
    ),
    "avif": lambda pixels, turn: by_pillow("AVIF", pixels=pixels, exif=exif(turn), speed=10),
    "heic": lambda pixels, turn: samples.heic(pixels, exif=exif(turn)),
}


@pytest.mark.parametrize("way", samples.IN_COLOUR | samples.IN_GREY)
def test_every_way_of_saving_gives_the_same_picture(read, way):
    photo = read(samples.saved(way), short_side=100)
    assert (photo.width, photo.height, photo.embedded) == (300, 200, Orientation.NORMAL)
    assert (photo.pixels.shape, photo.pixels.dtype) == ((100, 150, 3), np.uint8)
    expected = scene() if way in samples.IN_COLOUR else samples.grey()
    assert difference(photo.pixels, expected) < (12 if way.endswith(("dithered", "fax")) else 3)


@pytest.mark.parametrize("way", TURNED)
def test_pixels_come_as_stored_with_their_orientation(read, way):
    for orientation in Orientation:
        stored = orientation.inverse().apply(scene())
        photo = read(TURNED[way](stored, orientation))
        assert (photo.embedded, photo.height, photo.width) == (orientation, *stored.shape[:2])
        assert difference(photo.pixels, stored) < 3


@pytest.mark.parametrize("way", ["heic", "avif"])
def test_a_turn_in_both_container_and_exif_is_made_once(read, way, tmp_path):
    stored = Orientation.TURN_270.apply(scene())
    if way == "heic":
        data = samples.heic(stored, exif=exif(6))
    else:
        Image.fromarray(stored).save(tmp_path / "a.png")
        (tmp_path / "exif").write_bytes(exif(6).removeprefix(b"Exif\0\0"))
        options = ["-s", 10, "--irot", 3, "--exif", tmp_path / "exif"]
        samples.run("avifenc", *options, tmp_path / "a.png", tmp_path / "a.avif")
        data = (tmp_path / "a.avif").read_bytes()
    assert pillow_heif.set_orientation(pillow_heif.open_heif(BytesIO(data)).info) == 6
    assert b"irot\x03" in data

    only_exif, disagreeing = (data.replace(b"irot\x03", b"irot" + turn) for turn in (b"\0", b"\1"))
    for photo in read(data), read(only_exif):
        assert difference(photo.embedded.apply(photo.pixels), scene()) < 3
    assert read(disagreeing).embedded == Orientation.TURN_270


@pytest.mark.parametrize("way", ["jpeg", "png", "tiff"])
@pytest.mark.parametrize("value", [0, 9, 65535])
def test_an_orientation_out_of_range_counts_as_1(read, way, value):
    photo = read(TURNED[way](scene(), value))
    assert photo.embedded == Orientation.NORMAL
    assert difference(photo.pixels, scene()) < 3


@pytest.mark.parametrize(
    "broken", [b"Exif\0\0junk", exif(6)[:14], b"Exif\0\0II*\0\xff\xff\xff\xff"]
)
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_exif_does_not_cost_the_photo(read, broken):
    for kind in ("JPEG", "PNG", "WEBP"):
        assert read(by_pillow(kind, exif=broken)).embedded == Orientation.NORMAL


def test_a_png_may_carry_megabytes_of_metadata(read):
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type icc", "0" * 3_000_000, zip=True)
    assert np.array_equal(read(by_pillow("PNG", pnginfo=text)).pixels, scene())


def test_a_photo_is_averaged_down_and_never_enlarged(read):
    stripes = np.tile(np.uint8([0, 255]), (1500, 1000))
    for kind in ("PNG", "TIFF", "JPEG"):
        pixels = read(by_pillow(kind, "L", stripes), short_side=75).pixels
        assert pixels.shape == (75, 100, 3)
        assert np.abs(pixels - 127.5).max() < 8
    assert np.array_equal(read(by_pillow("PNG")).pixels, scene())


def test_transparency_is_white_paper(read):
    half = samples.with_fourth(128)
    premultiplied = np.dstack([scene() // 2, half[..., 3]])
    for data in (
        by_pillow("PNG", "RGBA", half),
        by_pillow("WEBP", "RGBA", half),
        by_pillow("AVIF", "RGBA", half, speed=10),
        samples.heic(half, "RGBA"),
        by_tifffile(deep(half), extrasamples=["unassalpha"]),
        by_tifffile(premultiplied, extrasamples=["assocalpha"]),
    ):
        assert difference(read(data).pixels, scene() // 2 + 127) < 3
    assert (
        read(by_pillow("GIF", "L", np.zeros((9, 9), np.uint8), transparency=0)).pixels.min() == 255
    )


def test_a_linear_tiff_is_seen_through_its_profile(read):
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    curve = profile.index(b"para")
    profile[curve + 8 : curve + 16] = struct.pack(">HHI", 0, 0, 1 << 16)  # gamma 1
    linear = samples.linear(scene())
    photo = read(by_tifffile(np.float32(linear), iccprofile=bytes(profile)))
    assert difference(photo.pixels, scene()) < 3


def test_only_the_first_picture_of_a_jpeg_counts(read):
    jpeg = by_pillow("JPEG")
    video = b"\0\0\0\x18ftypmp42" + np.random.default_rng(0).bytes(200_000)
    for data in (samples.two_frames("MPO"), jpeg + video, jpeg + bytes(100_000)):
        assert np.array_equal(read(data).pixels, read(jpeg).pixels)


def test_a_heic_thumbnail_serves_only_where_it_is_large_enough(read):
    data = samples.heic(scene(), thumbnails=[144], exif=exif(6))
    assert read(data, short_side=100).pixels.shape == (96, 144, 3)
    assert read(data, short_side=150).pixels.shape == (150, 225, 3)
    assert difference(read(data, short_side=100).pixels, scene()) < 10  # libheif samples it
    assert difference(read(data, short_side=100, exact=True).pixels, scene()) < 3


@pytest.mark.parametrize("orientation", Orientation)
def test_a_raw_file_is_turned_once_whichever_way_its_preview_lies(read, orientation):
    sensor = orientation.inverse().apply(scene())
    for preview in (sensor, scene(), None):
        photo = read(samples.dng(sensor, orientation, preview), short_side=100)
        assert (photo.format, photo.embedded) == ("RAW", orientation)
        assert (photo.height, photo.width) == sensor.shape[:2]
        assert difference(photo.pixels, sensor) < 12  # a development has its own tones


def test_a_raw_preview_is_used_only_when_it_is_large_enough(read):
    data = samples.dng(scene(), preview=255 - scene()[::2, ::2])
    assert difference(read(data, short_side=100).pixels, 255 - scene()) < 6
    assert difference(read(data, short_side=101).pixels, scene()) < 12


@pytest.mark.skipif(rawpy.libraw_version < (0, 22), reason="this LibRaw cannot open such a DNG")
def test_a_raw_file_that_cannot_be_developed_is_seen_by_its_preview(read):
    upside_down = Orientation.TURN_180.apply(scene())
    for preview in upside_down, upside_down[::4, ::4]:
        data = samples.dng(255 - upside_down, Orientation.TURN_180, preview, compression=52546)
        photo = read(data, short_side=100)
        assert difference(photo.embedded.apply(photo.pixels), scene()) < 12


def test_a_raw_file_with_a_preview_of_an_unknown_kind_is_developed(read, monkeypatch):
    class WithH265Preview(rawpy.RawPy):
        def extract_thumb(self):
            raise NotImplementedError("thumb type: 4")

    monkeypatch.setattr(
        rawpy, "imread", lambda file: (r := WithH265Preview(), r.open_buffer(file))[0]
    )
    data = samples.dng(scene(), preview=255 - scene())
    assert difference(read(data, short_side=100).pixels, scene()) < 12


def test_a_webp_whose_xmp_chunk_is_misnamed_is_read(read):
    data = by_pillow("WEBP", xmp=b"<x:xmpmeta/>")
    assert difference(read(data.replace(b"XMP ", b"XMP\0")).pixels, scene()) < 3


def test_jpeg_2000_is_decoded_at_reduced_size_whatever_its_sides(read):
    for width in range(297, 301):
        pixels = scene()[: width - 100, :width]
        photo = read(by_pillow("JPEG2000", pixels=pixels, num_resolutions=3), short_side=20)
        assert difference(photo.pixels, pixels) < 8


def test_jpeg_xl_from_the_reference_encoder_has_its_orientation(read, tmp_path):
    stored = Orientation.TURN_270.apply(scene())
    (tmp_path / "a.jpg").write_bytes(by_pillow("JPEG", pixels=stored, exif=exif(6), quality=95))
    for repacked in (0, 1):
        samples.run("cjxl", f"--lossless_jpeg={repacked}", tmp_path / "a.jpg", tmp_path / "a.jxl")
        photo = read((tmp_path / "a.jxl").read_bytes())
        assert (photo.format, photo.embedded) == ("JPEG XL", Orientation.TURN_90)
        assert difference(photo.pixels, stored) < 3


@pytest.mark.parametrize("way", ["jpeg", "tiff 16-bit"])
def test_a_raw_suffix_misleads_nobody(read, way):
    assert read(samples.saved(way), "photo.nef").format == way[:4].upper()


@pytest.mark.parametrize("name", ["a.jpg", "a.cr2"])
@pytest.mark.parametrize(
    "data",
    [b"not a photo", b"<html>" * 9999, b"\0\0\0\x18ftypmp42" * 99],
    ids=["note", "page", "video"],
)
def test_another_kind_of_file_is_an_error_not_worth_waiting_for(read, data, name):
    with pytest.raises(PhotoError, match="not a") as raised:
        read(data, name)
    assert not isinstance(raised.value, IncompleteError)
