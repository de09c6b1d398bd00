"""The timing set: camera JPEGs, and check photos enlarged to camera size with sensor-like noise."""

import shutil
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tools.options import Options

PHOTOS = 200
_MEGAPIXELS = (8, 12, 12, 16, 20, 24)
_BYTES = (3e6, 5e6)


def camera_set(options: Options) -> Path:
    """A folder of JPEGs of 8 to 24 MP, of which one in ten lies sideways."""
    folder = options.cache / "camera-set"
    if len(list(folder.glob("*.jpg"))) == PHOTOS:
        return folder
    folder.mkdir(exist_ok=True)
    cameras = sorted((options.data / "photos/camera").glob("*.jpg"))
    for photo in cameras:
        shutil.copyfile(photo, folder / photo.name)
    random = np.random.default_rng(0)
    check = sorted((options.data / "photos/check").rglob("*.jpg"))
    grain = cv2.GaussianBlur(random.normal(size=(1024, 1024, 3)).astype(np.float32), (0, 0), 0.7)
    noise_levels = dict.fromkeys(_MEGAPIXELS, 8.0)
    for number, pick in enumerate(random.choice(len(check), PHOTOS - len(cameras), replace=False)):
        pixels = np.asarray(cv2.imread(str(check[pick])))
        if number % 10 == 0:
            pixels = np.rot90(pixels, 1 if number % 20 else 3)
        megapixels = _MEGAPIXELS[random.integers(len(_MEGAPIXELS))]
        scale = (megapixels * 1e6 / pixels[..., 0].size) ** 0.5
        large = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        while True:
            data = _encode(large, grain * noise_levels[megapixels])
            if _BYTES[0] <= len(data) <= _BYTES[1]:
                break
            noise_levels[megapixels] *= np.mean(_BYTES) / len(data)
        (folder / f"{number:03}.jpg").write_bytes(data)
    return folder


def _encode(pixels: NDArray[Any], grain: NDArray[Any]) -> bytes:
    height, width = pixels.shape[:2]
    tile = np.rint(grain).astype(np.int8)
    noise = np.tile(tile, (height // len(tile) + 1, width // len(tile) + 1, 1))[:height, :width]
    noisy = cv2.add(pixels, noise, dtype=cv2.CV_8U)
    return cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()
