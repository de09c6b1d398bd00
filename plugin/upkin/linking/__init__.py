"""Pairs of photos into groups."""
