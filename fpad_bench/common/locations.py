"""Where data, caches and the files that ship with the package are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(folder: str) -> Path:
    """A top-level data folder: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / "bundled" / folder
    return packaged if packaged.is_dir() else _PACKAGE.parent / folder


def named_root(given: str | Path | None = None) -> str | Path | None:
    """The data root that the user has pointed to, if any."""
    return given or os.environ.get("FPAD_BENCH_DATA") or None


def data_root(given: str | Path | None = None) -> Path:
    return Path(named_root(given) or platformdirs.user_data_dir("fpad_bench")).expanduser()


def cache_root() -> Path:
    root = os.environ.get("FPAD_BENCH_CACHE") or platformdirs.user_cache_dir("fpad_bench")
    return Path(root).expanduser()
