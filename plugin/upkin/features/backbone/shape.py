"""The facts about the network that its graph, its cache and its users share."""

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"

PATCH = 14
WIDTH = 384
HEADS = 6

BLOCKS = (8, 10, 12)
"""The blocks whose tokens are read, counted from 1."""

POOLS = 4
"""How many vectors sum up each of those blocks."""

EMBEDDING_SIZE = 168
"""The side, in pixels, at which embeddings are taken, so that all of them compare."""

FINE_SIZE = 224

SIZES = (EMBEDDING_SIZE, FINE_SIZE)
"""The sides of the squares that the graph has positions for."""

VERSION = "dinov2-small-2"
"""Names the built model in the cache. Change it with anything that changes the graph."""
