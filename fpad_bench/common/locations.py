"""Where data, caches and the files that ship with the package are."""

import hashlib
import os
from functools import cache
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled(folder: str) -> Path:
    """A top-level data folder: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / "bundled" / folder
    if (archive := packaged.with_suffix(".tar.xz")).is_file():
        return _unpacked(archive)
    return packaged if packaged.is_dir() else _PACKAGE.parent / folder


def _unpacked(archive: Path) -> Path:
    """In the cache, from its first use on. It appears whole, even if two processes unpack it."""
    import tarfile
    import tempfile

    folder = cache_root().absolute() / "published" / _content_name(archive)
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (
            tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
            tarfile.open(archive) as packed,
        ):
            packed.extraction_filter = getattr(tarfile, "data_filter", None)  # From Python 3.11.4.
            packed.extractall(whole := Path(scratch, "whole"))
            try:
                whole.rename(folder)
            except OSError:
                if not folder.is_dir():
                    raise
    return folder


@cache
def _content_name(archive: Path) -> str:
    return hashlib.sha256(archive.read_bytes()).hexdigest()[:16]


def named_root(given: str | Path | None = None) -> str | Path | None:
    """The data root that the user has pointed to, if any."""
    return given or os.environ.get("FPAD_BENCH_DATA") or None


def data_root(given: str | Path | None = None) -> Path:
    return Path(named_root(given) or platformdirs.user_data_dir("fpad_bench")).expanduser()


def cache_root() -> Path:
    root = os.environ.get("FPAD_BENCH_CACHE") or platformdirs.user_cache_dir("fpad_bench")
    return Path(root).expanduser()
