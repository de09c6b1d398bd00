import io

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms

from upkin.core.errors import PhotoError
from upkin.photos.whole import read_whole

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
DEEP = np.random.default_rng(0).integers(0, 65536, (40, 64, 3), np.uint16)
PLAIN = Image.fromarray((DEEP >> 8).astype(np.uint8))


def again(path):
    whole = read_whole(path)
    return io.BytesIO(whole.encode(whole.samples))


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.jpg", "RGB"), ("a.jpg", "L"), ("a.jpg", "CMYK"), ("a.png", "RGBA"), ("a.png", "L"),
     ("a.tif", "RGB"), ("a.tif", "L"), ("a.tif", "CMYK"), ("a.tif", "RGBA")],
)  # fmt: skip
def test_mode_profile_and_resolution_are_kept(tmp_path, name, mode):
    PLAIN.convert(mode).save(tmp_path / name, dpi=(600, 600), icc_profile=PROFILE, quality=98)
    before, after = Image.open(tmp_path / name), Image.open(again(tmp_path / name))
    assert (after.format, after.mode, after.info["icc_profile"]) == (before.format, mode, PROFILE)
    assert after.info["dpi"] == pytest.approx((600, 600), abs=0.1)
    assert np.abs(np.asarray(after, float) - np.asarray(before)).mean() < 8
    assert read_whole(tmp_path / name).reduced(20).shape == (20, 32, 3)


@pytest.mark.parametrize(
    "options", [{}, {"compression": "lzw"}, {"byteorder": ">"}, {"tile": (16, 16)}]
)
def test_a_tiff_keeps_sixteen_bits(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", DEEP, photometric="rgb", **options)
    assert np.array_equal(tifffile.imread(again(tmp_path / "a.tif")), DEEP)


@pytest.mark.parametrize("name", ["a.png", "a.jxl", "a.jp2"])
def test_other_formats_keep_sixteen_bits(tmp_path, name):
    imagecodecs.imwrite(tmp_path / name, DEEP, **{"lossless": True} if name == "a.jxl" else {})
    assert np.array_equal(imagecodecs.png_decode(again(tmp_path / name).read()), DEEP)


def test_a_deep_heic_gives_a_deep_png(tmp_path):
    pillow_heif.from_bytes("RGB;16", (64, 40), DEEP.tobytes()).save(tmp_path / "a.heic")
    samples = imagecodecs.png_decode(again(tmp_path / "a.heic").read())
    assert (samples.dtype, samples.shape) == (np.uint16, DEEP.shape)


@pytest.mark.parametrize(("name", "mode"), [("a.bmp", "RGB"), ("a.tif", "P"), ("a.webp", "RGB")])
def test_the_rest_become_png_without_loss(tmp_path, name, mode):
    PLAIN.convert(mode).save(tmp_path / name, dpi=(300, 300))
    dpi = Image.open(again(tmp_path / name)).info.get("dpi")
    assert name == "a.webp" or dpi == pytest.approx((300, 300), abs=0.1)
    expected = np.asarray(Image.open(tmp_path / name).convert("RGB"), int)
    assert (
        np.abs(np.asarray(Image.open(again(tmp_path / name), formats=["PNG"])) - expected).max()
        <= 1
    )


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_half_a_file_is_refused(tmp_path, name):
    PLAIN.save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(PhotoError):
        read_whole(path)


def test_a_tiff_of_several_pages_is_refused(tmp_path):
    PLAIN.save(tmp_path / "a.tif", save_all=True, append_images=[PLAIN])
    with pytest.raises(PhotoError, match="2 pages"):
        read_whole(tmp_path / "a.tif")
