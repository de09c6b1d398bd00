"""One closer look at each file that has a link, so that most pairs need no look at all.

This is what a worker does.
"""

from contextlib import suppress
from zlib import crc32

import cv2
import numpy as np

from upkin.library.links import Looks
from upkin.linking.compare import camera_record, decoded
from upkin.linking.files import AnalysedFile
from upkin.photos.encoding import glance_at_jpeg, read_encoding
from upkin.similarity import quality
from upkin.similarity.noise import Plane, noise_sample

_SAMPLED_PIXELS = 200_000
_LARGEST_SAMPLED = 8_500_000
"""Only a JPEG can be decoded in part."""


def examine(file: AnalysedFile) -> Looks:
    """Raises PhotoError."""
    analysis, exposure = file.analysis, camera_record(file).exposure
    size = analysis.width, analysis.height
    encoding, grey = read_encoding(file.path, analysis.format), None
    top: Plane | None = None
    if analysis.format == "JPEG":
        with suppress(OSError, ValueError):  # What is odd gets the careful decoder, and no sample.
            grey, top = glance_at_jpeg(file.path, quality.SIDE, _SAMPLED_PIXELS)
    if grey is None:
        whole = encoding.lossless and size[0] * size[1] <= _LARGEST_SAMPLED
        pixels = decoded(file, min(size) if whole else quality.SIDE).pixels
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        top = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb) if whole else None
    timed = exposure and exposure.taken is not None
    return Looks(
        taken=(exposure.taken or 0) + (exposure.subsecond or 0) if exposure and timed else None,
        sharpness=quality.sharpness(grey),
        lighting=quality.lighting(grey),
        exposure=exposure.to_json() if exposure else None,
        encoder=crc32(ascii((analysis.format, size, encoding.tables)).encode()).to_bytes(4),
        noise=b"" if top is None else noise_sample(top[..., 0], _colourfulness(top)),
    )


def _colourfulness(colours: Plane) -> float:
    return float(np.abs(colours[::8, ::8, 1:] - 128.0).mean())
