"""Made-up descriptors with known neighbours."""

import numpy as np

from upkin.similarity.descriptor import EMBEDDING_START, quantise, unit, unpack
from upkin.similarity.landmarks import LANDMARKS_SIZE

WIDTH = 128


class Made:
    """`count` unrelated descriptors, whose parts a test then changes."""

    def __init__(self, count, seed=0, width=WIDTH):
        self.random = np.random.default_rng(seed)
        self.rihog = self.random.random((count, 80)) ** 2
        self.layout = self.random.integers(0, 256, (count, 64), np.uint8)
        self.embedding = unit(self.random.standard_normal((count, width)))
        self.models = np.ones(count, int)

    def make_twin(self, row, of):
        self.rihog[row], self.layout[row] = self.rihog[of], self.layout[of]

    def make_alike(self, row, of, noise=0.5):
        self.embedding[row] = unit(self.embedding[of] + noise * self.embedding[row])

    def stored(self):
        rihog, embedding = quantise(self.rihog, np.uint8), quantise(self.embedding, np.int8)
        landmarks = np.zeros((len(rihog), LANDMARKS_SIZE), np.uint8)
        rows = np.hstack([rihog, self.layout, landmarks, embedding.view(np.uint8)])
        return [
            row.tobytes()[: None if model else EMBEDDING_START]
            for row, model in zip(rows, self.models, strict=True)
        ]

    def descriptors(self):
        return unpack(self.stored(), self.models)
