"""Descriptors for a large library, made by perturbing those of real photos."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from upkin.similarity.descriptor import quantise, unit, unpack
from upkin.similarity.landmarks import LANDMARKS_SIZE

BATCH = 2000
RESIZED, CROPPED = 1, 51
"""In each hundred photos, these two are copies of the one before."""
_BURST = range(20, 30)
"""And these are other shots of the scene before them."""


def made_descriptors(real: Sequence[bytes], count: int) -> Iterator[list[bytes]]:
    """Batches of descriptors. A shorter library is the start of a longer one.

    Each is a real photo's, moved by the differences between four other real photos. So the noise
    lies along the directions in which real photos differ, and thousands crowd around each of them.
    """
    random = np.random.default_rng(0)
    source = unpack(real)
    embeddings, rihogs = unit(source.embedding), unit(source.rihog)
    for _ in range(count // BATCH):
        parents = random.integers(len(real), size=(5, BATCH))
        strength = random.uniform(0.2, 0.5, (BATCH, 1)).astype(np.float32)
        embedding = unit(_perturbed(embeddings, parents, strength))
        rihog = np.abs(_perturbed(rihogs, parents, strength + 0.3))
        # Made-up layouts and landmarks agree with nothing, as those of unrelated photos should.
        layout = random.integers(256, size=(BATCH, source.layout.shape[1]), dtype=np.uint8)
        landmarks = random.integers(1, 256, (BATCH, LANDMARKS_SIZE), np.uint8)

        hundreds = np.arange(0, BATCH, 100)
        for shot in _BURST:
            scene = embedding[hundreds + _BURST.start - 1]
            embedding[hundreds + shot] = scene + 0.35 * embedding[hundreds + shot]
        resized, cropped = hundreds + RESIZED, hundreds + CROPPED
        for copies, change in ((resized, 0.2), (cropped, 0.7)):
            embedding[copies] = embedding[copies - 1] + change * embedding[copies]
            landmarks[copies] = landmarks[copies - 1]
        rihog[resized] = rihog[resized - 1] + 0.05 * rihog[resized]
        layout[resized] = layout[resized - 1]
        parts = (quantise(rihog, np.uint8), layout, landmarks, quantise(embedding, np.int8))
        yield [row.tobytes() for row in np.hstack([part.view(np.uint8) for part in parts])]


def _perturbed(real: NDArray[Any], parents: NDArray[Any], strength: NDArray[Any]) -> NDArray[Any]:
    own, a, b, c, d = real[parents]
    return own + strength * (a - b + c - d)
