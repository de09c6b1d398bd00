"""Finding photo files and decoding them."""
