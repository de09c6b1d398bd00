"""What every other package shares: orientations, errors, settings and the manifest."""
