"""A decoded photo, and the steps from any decoder's output to its small 8-bit RGB pixels."""

import warnings
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from upkin.core.errors import PhotoError
from upkin.core.orientation import Orientation
from upkin.photos.colour import in_srgb

MAX_PIXELS = 500_000_000
"""For baseline JPEG and TIFF, which are reduced while they are read."""
MAX_PIXELS_HELD = 250_000_000
"""For everything else, which is in memory at full size first."""
MAX_SIDE = 100_000

_BAND_PIXELS = 6_000_000

Image.MAX_IMAGE_PIXELS = None  # check_size takes the place of Pillow's lower limit
warnings.filterwarnings("ignore", module=r"PIL\.")


@dataclass(frozen=True)
class Photo:
    pixels: NDArray[np.uint8]
    """(height, width, 3) sRGB, reduced, as stored: `embedded` has not been applied."""
    embedded: Orientation
    width: int
    """Of the stored picture at full size, as is `height`."""
    height: int
    format: str
    profile: bytes | None = None
    """The file's ICC profile. A format's reader leaves it to `read_photo` to apply it."""
    unconverted: NDArray[np.uint8] | None = None
    """`pixels` before the profile, if it changed them: what a copy that lost its profile holds."""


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
    if image.mode in ("RGB", "L") and not image.has_transparency_data:
        # Averaging whole blocks is several times faster, and spares the copy into an array.
        blocks = _block(image.width, size[0]), _block(image.height, size[1])
        image = image.reduce(blocks) if min(blocks) > 1 else image
    width, height = image.size
    if width * height > _BAND_PIXELS:
        # Columns first and band by band, then rows: the same average as in one step.
        rows = max(1, _BAND_PIXELS // width)
        bands = (image.crop((0, y, width, min(y + rows, height))) for y in range(0, height, rows))
        pixels = np.vstack([averaged(_rgb(band), (size[0], band.height)) for band in bands])
    else:
        pixels = _rgb(image)
    pixels = averaged(pixels, size)
    if image.mode == "CMYK":
        inks = Image.frombytes("CMYK", size, pixels.tobytes())
        return np.asarray(in_srgb(inks, image.info.get("icc_profile")))
    return pixels


def averaged(samples: NDArray[Any], size: tuple[int, int]) -> NDArray[Any]:
    return cv2.resize(samples, size, interpolation=cv2.INTER_AREA)


def _block(length: int, wanted: int) -> int:
    """The largest divisor of `length` that leaves twice the pixels wanted."""
    return max((n for n in range(1, length // wanted // 2 + 1) if length % n == 0), default=1)


def _rgb(image: Image.Image) -> NDArray[np.uint8]:
    """On white paper. Inks stay as they are, since converting is cheaper after reducing."""
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips at 255
        deep = np.asarray(image)
        grey = np.where(deep == image.info.get("transparency"), 255, deep >> 8)
        image = Image.fromarray(grey.astype(np.uint8))
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return np.asarray(image if image.mode in ("RGB", "CMYK") else image.convert("RGB"))
