"""What the index keeps of a photo's looks, one byte a value.

    80 bytes   Ri-HOG
    64 bytes   the layout: the picture as 8 × 8 grey levels
    the rest   the embedding, signed; absent where the engine has no backbone

Ri-HOG and the embedding are compared by cosine, so each is stretched to fill its bytes and no
scale is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.features.rihog import BINS, RINGS, grey_patch, mirrored, rihog
from upkin.metadata.orientation import Orientation

RIHOG_SIZE = RINGS * BINS
_LAYOUT_SIDE = 8
EMBEDDING_START = RIHOG_SIZE + _LAYOUT_SIDE**2

_SAME_RIHOG = 0.99
_SAME_LAYOUT = 0.98
_GREY_NOISE = 1.5

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Descriptors:
    """The descriptors of n photos, as stored. `unit` turns rows into vectors to multiply."""

    rihog: NDArray[np.uint8]
    """(n, 80). A row is zero for a picture of one tone."""
    embedding: NDArray[np.int8]
    """(n, width). A row is zero for a photo without one, and the width is 0 if none has one."""
    signs: NDArray[np.uint8]
    """(n, width / 8): the signs of the embedding as bits, for a quick first pass."""
    model: NDArray[np.uint32]
    """(n,). Only embeddings with one number here may be compared; 0 means no embedding."""

    def __len__(self) -> int:
        return len(self.rihog)

    def __getitem__(self, rows: slice | Rows) -> "Descriptors":
        return Descriptors(**{name: column[rows] for name, column in vars(self).items()})


def describe(upright_pixels: NDArray[np.uint8], embedding: NDArray[np.float32] | None) -> bytes:
    """The descriptor of RGB pixels and of their class token followed by their mean patch token."""
    import cv2  # Searching unpacks descriptors, and must start without OpenCV.

    patch = grey_patch(upright_pixels)
    layout = cv2.resize(patch, (_LAYOUT_SIDE, _LAYOUT_SIDE), interpolation=cv2.INTER_AREA)
    parts = [quantise(rihog(patch), np.uint8), np.rint(layout).astype(np.uint8)]
    if embedding is not None:
        parts.append(quantise(unit(embedding.reshape(2, -1)).ravel(), np.int8))
    return b"".join(part.tobytes() for part in parts)


def unpack(stored: Sequence[bytes], models: Sequence[int] | int = 1) -> Descriptors:
    """Descriptors as arrays. `models` numbers the model behind each embedding, from 1."""
    sizes = np.fromiter(map(len, stored), np.intp, len(stored))
    size = int(sizes.max(initial=EMBEDDING_START))
    padded = b"".join(descriptor.ljust(size, b"\0") for descriptor in stored)
    table = np.frombuffer(padded, np.uint8).reshape(-1, size)
    embedding = table[:, EMBEDDING_START:].view(np.int8)
    return Descriptors(
        rihog=table[:, :RIHOG_SIZE],
        embedding=embedding,
        signs=np.packbits(embedding > 0, axis=1),
        model=np.where(sizes > EMBEDDING_START, models, 0).astype(np.uint32),
    )


def same_picture(a: bytes, b: bytes) -> bool:
    """Whether two descriptors show one picture, perhaps turned, mirrored or saved again.

    Embeddings play no part, so the two may come from different engines or models.
    """
    first, second = unit(unpack([a[:EMBEDDING_START], b[:EMBEDDING_START]]).rihog)
    if not (first.any() and second.any()):
        return a[:EMBEDDING_START] == b[:EMBEDDING_START]
    if max(first @ second, mirrored(first) @ second) < _SAME_RIHOG:
        return False
    # Even textures all have much the same Ri-HOG; where their light and dark lie tells them apart.
    target = _layout(b).ravel()
    views = np.array([orientation.apply(_layout(a)).ravel() for orientation in Orientation])
    if np.sqrt(np.square(views - target).mean(axis=1).min()) <= _GREY_NOISE:
        return True
    return bool((unit(views - views.mean()) @ unit(target - target.mean())).max() >= _SAME_LAYOUT)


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


def _layout(descriptor: bytes) -> NDArray[np.float32]:
    levels = np.frombuffer(descriptor[RIHOG_SIZE:EMBEDDING_START], np.uint8)
    return levels.reshape(_LAYOUT_SIDE, _LAYOUT_SIDE).astype(np.float32)
