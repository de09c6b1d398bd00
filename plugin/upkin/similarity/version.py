"""The descriptor's version, kept apart so that checking it does not load numpy."""

DESCRIPTOR_VERSION = 1
"""Raise it when `describe` gives other bytes for the same picture; scans then redo them."""
