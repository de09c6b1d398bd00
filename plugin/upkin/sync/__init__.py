"""Verdicts and decisions out to sidecars and galleries."""
