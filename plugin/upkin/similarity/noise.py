"""A small sample of a picture's blocks, by which two frames from a tripod are told apart.

Compression makes no coefficient of the cosine transform out of nothing, but sensor noise does.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Plane = NDArray[Any]

LOW = [1, 8, 16, 9, 2, 3, 10, 17, 24]
"""The nine lowest frequencies of a block, which JPEG keeps best."""
_BASIS = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8)
_BASIS /= np.linalg.norm(_BASIS, axis=1, keepdims=True)
_TRANSFORM = np.kron(_BASIS, _BASIS).T.astype(np.float32)
_SAMPLED_BLOCKS = 256
_CLIPPED = -128


def coefficients(grey: Plane) -> Plane:
    """(blocks, 64)."""
    return as_blocks(grey).astype(np.float32) @ _TRANSFORM


def as_blocks(plane: Plane) -> Plane:
    """(blocks, 64), leaving out those that the edge cuts."""
    rows, columns = plane.shape[0] // 8, plane.shape[1] // 8
    whole = plane[: 8 * rows, : 8 * columns]
    return whole.reshape(rows, 8, columns, 8).swapaxes(1, 2).reshape(-1, 64)


def noise_sample(grey: Plane, colour: float = 0, most: int = _SAMPLED_BLOCKS) -> bytes:
    """The lowest frequencies of some blocks, after a measure of how colourful they are."""
    blocks = as_blocks(grey)
    blocks = blocks[np.linspace(0, len(blocks) - 1, min(len(blocks), most), dtype=int)]
    values = np.rint(blocks @ _TRANSFORM[:, LOW]).clip(-127, 127)
    values[(blocks.min(axis=1) < 2) | (blocks.max(axis=1) > 253)] = _CLIPPED
    return np.float16(colour).tobytes() + values.astype(np.int8).tobytes()


def has_other_noise(first: bytes, second: bytes) -> bool:
    """Whether each of two samples often has a coefficient where the other has none.

    Compression only takes away, and grain only adds.
    """
    ours, theirs = _magnitudes(first), _magnitudes(second)
    seen = np.maximum(ours, theirs) < -_CLIPPED
    ours, theirs = ours[seen], theirs[seen]
    gained, lost = theirs[ours == 0], ours[theirs == 0]
    # Rounding to whole levels is enough to make the finest steps, but no others.
    for loud, share in ((2, 0.06), (4, 0.008)):
        counts = np.count_nonzero(gained >= loud), np.count_nonzero(lost >= loud)
        if min(counts) >= max(5, share * len(gained), 0.5 * max(counts)):
            return True
    return False


def are_unfiltered(first: bytes, second: bytes) -> bool:
    """Whether two samples are as colourful as each other, and as sharp."""
    colours = [float(np.frombuffer(sample, np.float16, 1)[0]) for sample in (first, second)]
    if max(colours) > 1.06 * min(colours) + 0.2:
        return False
    ours, theirs = _magnitudes(first), _magnitudes(second)
    seen = np.maximum(ours, theirs) < 127
    gains = ((ours * seen).sum(axis=0) + 1) / ((theirs * seen).sum(axis=0) + 1)
    return bool(0.9 < gains[5:].mean() / gains[:2].mean() < 1.11)


def _magnitudes(sample: bytes) -> Plane:
    return np.abs(np.frombuffer(sample, np.int8, offset=2).reshape(-1, len(LOW)).astype(np.int16))
