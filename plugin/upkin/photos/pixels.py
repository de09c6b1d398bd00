"""A decoded photo, and the steps from any decoder's output to its small 8-bit RGB pixels."""

import contextlib
import warnings
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms

from upkin.core.errors import PhotoError
from upkin.core.orientation import Orientation

MAX_PIXELS = 500_000_000
"""For baseline JPEG and TIFF, which are reduced while they are read."""
MAX_PIXELS_HELD = 250_000_000
"""For everything else, which is in memory at full size first."""
MAX_SIDE = 100_000

_BAND_PIXELS = 2_000_000

Image.MAX_IMAGE_PIXELS = None  # check_size takes the place of Pillow's lower limit
warnings.filterwarnings("ignore", module=r"PIL\.")


@dataclass(frozen=True)
class Photo:
    pixels: NDArray[np.uint8]
    """(height, width, 3) RGB, reduced, as stored: `embedded` has not been applied."""
    embedded: Orientation
    width: int
    """Of the stored picture at full size, as is `height`."""
    height: int
    format: str


def check_size(width: int, height: int, limit: int = MAX_PIXELS_HELD) -> None:
    if width < 1 or height < 1:
        raise PhotoError("the picture has no pixels")
    if max(width, height) > MAX_SIDE:
        raise PhotoError(
            f"the picture has {max(width, height):,} pixels on one side and the limit is "
            f"{MAX_SIDE:,}; exclude it or scan a smaller export"
        )
    if width * height > limit:
        raise PhotoError(
            f"the picture has {width * height / 1e6:,.0f} megapixels and the limit for its format "
            f"is {limit / 1e6:.0f}; exclude it or scan a smaller export"
        )


def reduced_size(width: int, height: int, short_side: int) -> tuple[int, int]:
    scale = min(1, short_side / min(width, height))
    return round(width * scale), round(height * scale)


def exif_orientation(image: Image.Image) -> Orientation:
    """From EXIF, else from embedded XMP. Broken EXIF is common and no reason to skip a photo."""
    try:
        return Orientation.from_exif(image.getexif().get(ExifTags.Base.Orientation))
    except Exception:
        return Orientation.NORMAL


def reduce_image(image: Image.Image, size: tuple[int, int]) -> NDArray[np.uint8]:
    """An image of any mode as RGB at `size`. A large one is never copied whole."""
    image.load()
    width, height = image.size
    if width * height > _BAND_PIXELS:
        # Columns first and band by band, then rows: the same average as in one step.
        rows = max(1, _BAND_PIXELS // width)
        bands = (image.crop((0, y, width, min(y + rows, height))) for y in range(0, height, rows))
        pixels = np.vstack([_resized(_rgb(band), (size[0], band.height)) for band in bands])
    else:
        pixels = _rgb(image)
    return _resized(pixels, size)


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Through an ICC profile, if there is one that fits the image."""
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError, OSError):
            return _transform(profile, image.mode).apply(image)
    return image.convert("RGB")


@lru_cache(maxsize=4)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    return ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")


def _rgb(image: Image.Image) -> NDArray[np.uint8]:
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips at 255
        deep = np.asarray(image)
        grey = np.where(deep == image.info.get("transparency"), 255, deep >> 8)
        image = Image.fromarray(grey.astype(np.uint8))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode == "CMYK":
        image = in_srgb(image, image.info.get("icc_profile"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _resized(pixels: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
