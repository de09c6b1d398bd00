"""The descriptor's version, kept apart so that checking it does not load numpy."""

DESCRIPTOR_VERSION = 2
"""Raise it when `describe` gives other bytes for the same picture; scans then redo them."""
