"""Where data, caches and the files that ship with the package are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(folder: str) -> Path:
    """`splits` or `baselines`: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / "bundled" / folder
    return packaged if packaged.is_dir() else _PACKAGE.parent / folder


def data_root(given: str | Path | None = None) -> Path:
    root = given or os.environ.get("FPAD_BENCH_DATA") or platformdirs.user_data_dir("fpad_bench")
    return Path(root).expanduser()


def cache_root() -> Path:
    root = os.environ.get("FPAD_BENCH_CACHE") or platformdirs.user_cache_dir("fpad_bench")
    return Path(root).expanduser()
