"""A benchmark for few-shot temporal activity detection that controls for pretraining overlap."""

from time import time

import lazy_loader

__version__ = "0.2.0"
IMPORTED_AT = time()

# The public names stand in __init__.pyi. Each is imported on first use, so that `--help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
