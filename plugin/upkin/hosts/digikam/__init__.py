"""digiKam: entries under Open With, and tags and turns straight into its database."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
