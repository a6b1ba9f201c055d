"""A benchmark for few-shot temporal activity detection that controls for pretraining overlap."""

import lazy_loader

from fpad_bench.common import reads  # noqa: F401 (it must hear of a user's imports)

__version__ = "0.3.0"

# The public names stand in __init__.pyi. Each is imported on first use, so that `--help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
