"""`toy` lives in the cache, since a data root may be shared or read-only."""

from pathlib import Path

from fpad_bench.common.locations import cache_root, data_root

# Raise this with any change to what is drawn, so that cached copies are not mistaken for it.
_VERSION = 1
TOY_OPTIONS = {"title": "toy (synthetic)", "synthetic": True, "novel_classes": 8}


def cached_toy() -> Path:
    return cache_root() / f"toy-{_VERSION}" / "toy"


def dataset_folder(name: str, root: str | Path | None = None) -> Path:
    """`<root>/<name>`, but the built-in `toy` unless the root has its own of that name."""
    folder = data_root(root) / name
    return cached_toy() if name == "toy" and not (folder / "annotations").exists() else folder
