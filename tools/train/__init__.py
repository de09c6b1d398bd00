"""Training the orientation engines on a folder of upright photos."""
