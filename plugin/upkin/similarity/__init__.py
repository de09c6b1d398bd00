"""From descriptors and pixels to rankings, links and groups. Takes arrays, never the index."""
