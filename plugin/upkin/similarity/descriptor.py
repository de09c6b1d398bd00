"""What the index keeps of a photo's looks, one byte a value.

    80 bytes   Ri-HOG
    64 bytes   the layout: the picture as 8 × 8 grey levels
    384 bytes  landmarks, which screen pairs for links and play no part in searching
    the rest   the embedding, signed; absent where the engine has no backbone

Ri-HOG and the embedding are compared by cosine, so each is stretched to fill its bytes and no
scale is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.core.orientation import Orientation
from upkin.features.rihog import BINS, RINGS, grey_patch, mirrored, rihog
from upkin.similarity.landmarks import LANDMARKS_SIZE, find_landmarks

RIHOG_SIZE = RINGS * BINS
_LAYOUT_SIDE = 8
_LANDMARKS_START = RIHOG_SIZE + _LAYOUT_SIDE**2
EMBEDDING_START = _LANDMARKS_START + LANDMARKS_SIZE

_TOKEN_SHARES = (0.75, 0.25)  # Of a cosine: the class token's, and the mean patch token's.
TWIN_RIHOG = 0.99
"""Turned, mirrored, halved and heavily compressed copies of training photos all passed 0.994."""
_TWIN_LAYOUT = 0.98
_GREY_NOISE = 1.0  # Layouts this close in grey levels agree, even if too even to correlate.
_FAINTEST = 5
_CELLS = np.arange(_LAYOUT_SIDE**2).reshape(_LAYOUT_SIDE, _LAYOUT_SIDE)
_VIEWS = np.array([orientation.apply(_CELLS).ravel() for orientation in Orientation])

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Descriptors:
    """The descriptors of n photos, as stored. `unit` turns rows into vectors to multiply."""

    rihog: NDArray[np.uint8]
    """(n, 80). A row is zero for a picture of one tone."""
    rihog_scale: NDArray[np.float32]
    """(n,): what gives each Ri-HOG unit length. Working it out would double a search's time."""
    layout: NDArray[np.uint8]
    """(n, 64)."""
    embedding: NDArray[np.int8]
    """(n, width). A row is zero for a photo without one, and the width is 0 if none has one."""
    signs: NDArray[np.uint64]
    """(n, width / 64): the signs of the embedding as bits, for a quick first pass."""
    sketch: NDArray[np.uint64]
    """(n, 4): the first 256 of them once more, side by side, for a quicker pass before that."""
    model: NDArray[np.uint32]
    """(n,). Only embeddings with one number here may be compared; 0 means no embedding."""

    def __len__(self) -> int:
        return len(self.rihog)

    def __getitem__(self, rows: slice | Rows) -> "Descriptors":
        return Descriptors(**{name: column[rows] for name, column in vars(self).items()})


def describe(upright_pixels: NDArray[np.uint8], embedding: NDArray[np.float32] | None) -> bytes:
    """The descriptor of RGB pixels and of their class token followed by their mean patch token."""
    shape, landmarks = describe_shape(upright_pixels), find_landmarks(upright_pixels)
    return shape + landmarks + pack_embedding(embedding)


def describe_shape(upright_pixels: NDArray[np.uint8]) -> bytes:
    """Ri-HOG and the layout."""
    import cv2  # Searching unpacks descriptors, and must start without OpenCV.

    patch = grey_patch(upright_pixels)
    layout = cv2.resize(patch, (_LAYOUT_SIDE, _LAYOUT_SIDE), interpolation=cv2.INTER_AREA)
    return quantise(rihog(patch), np.uint8).tobytes() + np.rint(layout).astype(np.uint8).tobytes()


def pack_embedding(embedding: NDArray[np.float32] | None) -> bytes:
    if embedding is None:
        return b""
    tokens = unit(embedding.reshape(2, -1)) * np.sqrt(_TOKEN_SHARES)[:, None]
    return quantise(tokens.ravel(), np.int8).tobytes()


def split_descriptor(descriptor: bytes) -> dict[str, bytes]:
    """The parts in their order, by the name of the analysis that makes each."""
    return {
        "rihog": descriptor[:_LANDMARKS_START],
        "landmarks": landmarks_of(descriptor),
        "embedding": descriptor[EMBEDDING_START:],
    }


def landmarks_of(descriptor: bytes) -> bytes:
    return descriptor[_LANDMARKS_START:EMBEDDING_START]


def is_blank(descriptor: bytes) -> bool:
    """Whether the picture is of one tone throughout. The moon on black is not."""
    layout = descriptor[RIHOG_SIZE:_LANDMARKS_START]
    return max(layout) - min(layout) < _FAINTEST


def unpack(stored: Sequence[bytes], models: Sequence[int] | int = 1) -> Descriptors:
    """Descriptors as arrays. `models` numbers the model behind each embedding, from 1."""
    sizes = np.fromiter(map(len, stored), np.intp, len(stored))
    size = int(sizes.max(initial=EMBEDDING_START))
    padded = b"".join(descriptor.ljust(size, b"\0") for descriptor in stored)
    table = np.frombuffer(padded, np.uint8).reshape(-1, size)
    embedding = table[:, EMBEDDING_START:].view(np.int8)
    signs = np.packbits(embedding > 0, axis=1)
    histograms = table[:, :RIHOG_SIZE].astype(np.float32)
    return Descriptors(
        rihog=table[:, :RIHOG_SIZE].copy(),
        rihog_scale=1 / np.sqrt(np.maximum(np.vecdot(histograms, histograms), 1)),
        layout=table[:, RIHOG_SIZE:_LANDMARKS_START],
        embedding=embedding,
        signs=np.pad(signs, ((0, 0), (0, -signs.shape[1] % 8))).view(np.uint64),
        sketch=np.pad(signs[:, :32], ((0, 0), (0, max(0, 32 - signs.shape[1])))).view(np.uint64),
        model=np.where(sizes > EMBEDDING_START, models, 0).astype(np.uint32),
    )


def are_twins(a: Descriptors, b: Descriptors) -> Mask:
    """Row by row, whether both show one whole picture. `a` may be one row for all of `b`.

    Blank frames are nobody's twins. Two frames of a burst may well be twins.
    """
    own, other = unit(a.rihog), unit(b.rihog)
    close = np.maximum(np.vecdot(own, other), np.vecdot(mirrored(own), other)) >= TWIN_RIHOG
    # Even textures all have much the same Ri-HOG; where their light and dark lie tells them apart.
    views = np.broadcast_to(a.layout, b.layout.shape)[close][:, _VIEWS].astype(np.float32)
    targets = b.layout[close, None].astype(np.float32)
    errors = np.square(views - targets).mean(axis=2)
    correlations = np.vecdot(*(unit(x - x.mean(axis=2, keepdims=True)) for x in (views, targets)))
    close[close] = ((errors <= _GREY_NOISE**2) | (correlations >= _TWIN_LAYOUT)).any(axis=1)
    return close


def unit(rows: NDArray[Any]) -> NDArray[np.float32]:
    """Vectors, along the last axis, scaled to unit length. Zero vectors stay zero."""
    vectors = rows.astype(np.float32)
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None]
    vectors /= np.maximum(lengths, 1e-12)
    return vectors


def quantise(vectors: NDArray[Any], dtype: type[np.uint8] | type[np.int8]) -> NDArray[Any]:
    """Vectors, along the last axis, each stretched to fill the range of a one-byte type."""
    peaks = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.rint(vectors * (np.iinfo(dtype).max / peaks)).astype(dtype)
