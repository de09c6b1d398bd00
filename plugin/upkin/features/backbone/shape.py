"""The facts about the network that its graph, its cache and its users share."""

PATCH = 14
WIDTH = 384
HEADS = 6

BLOCKS = (8, 9, 10, 11, 12)
"""The blocks whose tokens are read, counted from 1."""

EMBEDDING_SIZE = 168
"""The side, in pixels, at which embeddings are taken, so that all of them compare."""

FINE_SIZE = 224

SIZES = (112, EMBEDDING_SIZE, FINE_SIZE)
"""The sides of the squares that the graph has positions for."""

VERSION = "dinov2-small-1"
"""Names the built model in the cache. Change it with anything that changes the graph."""
