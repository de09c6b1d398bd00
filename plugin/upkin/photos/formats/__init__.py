"""One reader for each kind of photo file: `read(file, short_side) -> Photo`."""
