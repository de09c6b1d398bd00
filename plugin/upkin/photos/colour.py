"""Colour profiles: a photo's values as the sRGB that a screen shows for them."""

from functools import lru_cache
from io import BytesIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

Chromaticities = tuple[float, ...]

D65 = (0.3127, 0.329)
# Numbered as in ITU-T H.273, which HEIF, AVIF and JPEG XL follow: x and y of red, green and blue.
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
PRIMARIES = {
    1: (0.64, 0.33, 0.3, 0.6, 0.15, 0.06),
    9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: _P3,
    12: _P3,
}
GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
"""By H.273's transfer characteristics. The others are taken as sRGB's curve."""

_GREY_PROFILE = b"GRAY"
_PROBE = np.indices((6, 6, 6)).reshape(3, 1, -1).T.astype(np.uint8) * 51


def as_shown(pixels: NDArray[np.uint8], profile: bytes | None) -> NDArray[np.uint8]:
    """RGB pixels through a profile. The very same array where that would change nothing."""
    if not profile or _is_srgb(profile):
        return pixels
    return _converted(pixels, profile)


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An image of any mode through an ICC profile, if there is one that fits it."""
    transform = _transform(profile, image.mode) if profile else None
    return transform.apply(image) if transform else image.convert("RGB")


@lru_cache(maxsize=8)
def described_profile(
    primaries: Chromaticities, gamma: float | None, white: Chromaticities = D65
) -> bytes | None:
    """The ICC profile for colours that a file describes in numbers. No gamma: sRGB's curve."""
    if (primaries, gamma, white) == (PRIMARIES[1], None, D65):
        return None
    x = np.linspace(0, 1, 1024)
    curve = x**gamma if gamma else np.where(x > 0.04045, ((x + 0.055) / 1.055) ** 2.4, x / 12.92)
    corners = [value for i in (0, 2, 4) for value in (*primaries[i : i + 2], 1.0)]
    table = np.round(curve * 65535).astype(np.uint16)
    return bytes(
        imagecodecs.cms_profile(
            "rgb", whitepoint=(*white, 1.0), primaries=corners, transferfunction=table
        )
    )


def _converted(pixels: NDArray[np.uint8], profile: bytes) -> NDArray[np.uint8]:
    image = Image.fromarray(pixels[..., 0] if profile[16:20] == _GREY_PROFILE else pixels)
    return np.asarray(in_srgb(image, profile))


@lru_cache(maxsize=16)
def _is_srgb(profile: bytes) -> bool:
    """Whether it does nothing: most profiles are one of the many spellings of sRGB."""
    grey = profile[16:20] == _GREY_PROFILE
    if not _transform(profile, "L" if grey else "RGB"):
        return True
    probe = _PROBE[..., :1].repeat(3, axis=2) if grey else _PROBE
    return bool(np.abs(_converted(probe, profile).astype(int) - probe).mean() < 0.5)


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(
            BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except (ImageCms.PyCMSError, OSError):
        return None
