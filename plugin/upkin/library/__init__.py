"""What Upkin stores: the index, which is a cache, and the journal, which is not."""
