"""The galleries that Upkin lives in. Each has a `Gallery` to talk to and a `Setup` to install."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
