"""Answers about one picture, which need no library and store nothing."""

import os
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from upkin.api.base import AnyPath, as_path, operation
from upkin.core.errors import PhotoError
from upkin.core.progress import Collector, Record
from upkin.core.settings import load_settings
from upkin.core.workers import IN_THIS_PROCESS, Workers
from upkin.features import rihog as chen
from upkin.features import wavelet as lyu
from upkin.indexing import orient as verdicts
from upkin.photos.decode import read_photo
from upkin.photos.pixels import check_size, reduce_image, reduced_size

Picture = AnyPath | Image.Image | NDArray[np.uint8]
"""A file is taken as it is shown. An image, or an array of grey, RGB or RGBA, is taken as it is."""

_SHORT_SIDE = 256


@operation
def orient(
    picture: Picture, *, engine: str | None = None, weights: AnyPath | None = None
) -> Record:
    """Which way is up. Raises PhotoError if the picture cannot be read."""
    settings = load_settings(engine=engine, weights=weights)
    if not isinstance(picture, str | os.PathLike):
        return verdicts.orient_pixels(_pixels(picture), partial(_pixels, picture), settings)
    if (path := as_path(picture)).is_dir():
        raise PhotoError(f"{path} is a folder. Give it to Library.orient.")
    verdicts.orient([path], settings, Workers(IN_THIS_PROCESS), heard := Collector())
    (record,) = heard.collected
    if record.error:
        raise PhotoError(f"{record.path}: {record.error}")
    return record


@operation
def wavelet_statistics(picture: Picture) -> NDArray[np.float32]:
    """The 216 natural image statistics of Lyu (ACM Multimedia 2005)."""
    return lyu.wavelet_statistics(_pixels(picture))


@operation
def rihog(picture: Picture) -> NDArray[np.float32]:
    """The 80 values of the rotation-invariant HOG of Chen and others (ICMR 2015), of length 1."""
    return chen.rihog(chen.grey_patch(_pixels(picture)))


def _pixels(picture: Picture, short_side: int = _SHORT_SIDE) -> NDArray[np.uint8]:
    """Reduced as a scan reduces a file, so that both give the same answer."""
    if isinstance(picture, str | os.PathLike):
        photo = read_photo(as_path(picture), short_side)
        return photo.embedded.apply(photo.pixels)
    if not isinstance(picture, Image.Image):
        array = np.asarray(picture)
        if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
            raise PhotoError(
                "a picture must be a path, a PIL image, or a uint8 array of shape "
                f"(height, width, 3); this one is {array.dtype} {array.shape}"
            )
        picture = Image.fromarray(array)
    check_size(*picture.size)
    return reduce_image(picture, reduced_size(*picture.size, short_side))
