"""Geeqie: plugins in its right-click menu, and tags and turns through sidecars."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
