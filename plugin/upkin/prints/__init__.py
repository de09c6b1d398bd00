"""Finding the prints on a scan, and cutting them out: arrays in, answers out."""
