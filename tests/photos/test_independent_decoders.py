"""Every public test file decodes to the picture that another program shows."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageCms

from tests.photos.samples import difference, run
from upkin.core.orientation import Orientation
from upkin.photos.decode import read_photo


def pixels_of(data):
    """As a viewer shows them: through their profile, if they have one."""
    image = Image.open(BytesIO(data))
    if profile := image.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB")
    return np.asarray(image.convert("RGB"))


def by_magick(path):
    # Like the hosts, take no notice of the gamma that PngSuite's files declare.
    options = ["-set", "colorspace", "sRGB"] if path.suffix == ".png" else []
    steps = [
        "-auto-orient",
        "-colorspace",
        "sRGB",
        "-background",
        "white",
        "-alpha",
        "remove",
        "+repage",
    ]
    kind = "ppm" if options else "tiff"  # which keeps the profile
    return pixels_of(run("convert", f"{path}[0]", *options, *steps, "-depth", 8, f"{kind}:-"))


def photos(folder):
    found = [path for path in folder.rglob("*.*") if path.suffix != ".xmp"]
    assert found
    return sorted(found)


def assert_same(path, expected, tolerance=2.5, **options):
    photo = read_photo(path, **options)
    assert difference(photo.embedded.apply(photo.pixels), expected) < tolerance, path.name


@pytest.mark.parametrize("folder", ["exif-orientation", "jpeg", "png", "tiff", "webp", "sidecars"])
def test_against_imagemagick(shared, folder):
    for path in photos(shared / "formats" / folder):
        assert_same(path, by_magick(path))


def test_heic_against_heif_convert(shared, tmp_path):
    for path in photos(shared / "formats" / "heif"):
        run("heif-convert", path, tmp_path / "out.jpg")
        expected = pixels_of((tmp_path / "out.jpg").read_bytes())
        if path.name == "iphone_7.heic":  # has its turn in EXIF alone, which libheif passes on
            expected = Orientation.TURN_90.apply(expected)
        assert_same(path, expected, short_side=300)
        assert_same(path, expected, tolerance=8)  # from the phone's own thumbnail


def test_avif_against_avifdec_and_heif_convert(shared, tmp_path):
    out = tmp_path / "out.jpg"
    for path in photos(shared / "formats" / "avif"):
        run("avifdec", path, out)  # writes the stored pixels
        assert difference(read_photo(path).pixels, pixels_of(out.read_bytes())) < 2.5
        run("heif-convert", path, out)  # turns them
        assert_same(path, pixels_of(out.read_bytes()))


def test_raw_against_dcraw(shared):
    raw = shared / "formats" / "raw"
    kodak, canon = next(raw.glob("*.KDC")), raw / "canon_eos_6d.dng"
    assert_same(kodak, pixels_of(run("dcraw", "-c", "-w", kodak)), tolerance=8)  # other tones
    assert_same(canon, pixels_of(run("dcraw", "-c", "-e", canon)))
