"""Scans with prints at known places, drawn apart from the generator that the model learned from."""

from functools import cache

import numpy as np
import skimage.data
from PIL import Image, ImageOps

PLACES = {"astronaut": (270, 260, 4), "coffee": (800, 250, -3), "chelsea": (520, 700, 8)}
"""The middle of each print, and its clockwise tilt."""
SIZE = (1100, 950)
BORDER = 16


@cache
def photo(name):
    return ImageOps.contain(Image.fromarray(getattr(skimage.data, name)()), (400, 360))


def scan(turns=(0, 0, 0), ground=(45, 42, 40), places=PLACES):
    """The page, and the corners of each picture. A print needs its turn clockwise to be upright."""
    page, truth = Image.new("RGB", SIZE, ground), []
    for (name, (x, y, tilt)), turn in zip(places.items(), turns, strict=False):
        picture = photo(name).rotate(turn, expand=True)
        sheet = ImageOps.expand(picture, BORDER, (240, 235, 222)).convert("RGBA")
        sheet = sheet.rotate(-tilt, Image.Resampling.BICUBIC, expand=True)
        left, top = x - sheet.width // 2, y - sheet.height // 2
        page.paste(sheet, (left, top), sheet)
        half = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
        points = (half.real * picture.width + 1j * half.imag * picture.height) / 2
        points = points * np.exp(1j * np.radians(tilt))
        points += complex(left + sheet.width / 2, top + sheet.height / 2)
        truth.append(np.stack([points.real, points.imag], axis=1))
    return page, truth


def likeness(path, name):
    """The correlation of a file's stored pixels with the upright photo."""
    with Image.open(path) as image:
        both = [np.asarray(each.convert("F").resize((48, 48))) for each in (image, photo(name))]
    return np.corrcoef(*map(np.ravel, both))[0, 1]
