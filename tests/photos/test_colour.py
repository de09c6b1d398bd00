"""A photo in a wide-gamut profile is compared as it is shown."""

from functools import cache
from io import BytesIO

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.photos import samples
from tests.photos.samples import by_pillow, difference, scene

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
ADOBE = bytes(imagecodecs.cms_profile("adobergb"))


@cache
def wide():
    return np.asarray(ImageCms.profileToProfile(Image.fromarray(scene()), SRGB, BytesIO(ADOBE)))


def through(program, tmp_path, name, *options):
    (tmp_path / "a.png").write_bytes(by_pillow("PNG", pixels=wide(), icc_profile=ADOBE))
    samples.run(program, tmp_path / "a.png", *options, tmp_path / name)
    return (tmp_path / name).read_bytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC", "PSD", "JXL"])
def test_a_wide_gamut_photo_looks_like_its_srgb_twin(read, kind, tmp_path):
    if kind == "HEIC":
        data = samples.heic(wide(), icc_profile=ADOBE)
    elif kind in ("PSD", "JXL"):
        data = through("convert" if kind == "PSD" else "cjxl", tmp_path, f"a.{kind.lower()}")
    else:
        data = by_pillow(kind, pixels=wide(), icc_profile=ADOBE, speed=10)
    assert difference(wide(), scene()) > 8
    assert difference(read(data).pixels, scene()) < 3


def test_primaries_that_are_given_by_number_count_too(read):
    linear = samples.linear(scene())
    to_2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    pixels = np.uint8((linear @ np.transpose(to_2020)) ** (1 / 2.2) * 255 + 0.5)
    data = samples.heic(pixels, color_primaries=9, transfer_characteristics=4)
    assert difference(pixels, scene()) > 8
    assert difference(read(data).pixels, scene()) < 3


def test_the_values_before_the_profile_are_kept_for_copies_that_lost_it(read):
    photo = read(by_pillow("PNG", pixels=wide(), icc_profile=ADOBE))
    assert np.array_equal(photo.unconverted, wide())


@pytest.mark.parametrize(
    "profile", [SRGB.tobytes(), b"junk" * 50, ADOBE[:200]], ids=["srgb", "junk", "cut"]
)
def test_srgb_and_broken_profiles_change_nothing(read, profile):
    photo = read(by_pillow("PNG", icc_profile=profile))
    assert np.array_equal(photo.pixels, scene())
    assert photo.unconverted is None
