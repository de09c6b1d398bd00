"""darktable: Upkin reads its library, and a Lua script inside it makes every change."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
