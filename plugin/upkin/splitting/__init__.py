"""Cutting the prints out of pages as new files, and taking that back."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
