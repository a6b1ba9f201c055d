"""Hashes of whole files, such as videos."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fpad_bench.common.files import sha256_of
from fpad_bench.common.progress import with_progress
from fpad_bench.data.hashes import hash_memo

_READERS = 4


def file_hash(path: Path) -> str:
    with hash_memo(path) as memo:
        return memo.get("", [path], lambda: sha256_of(path))


def file_hashes(paths: Sequence[Path]) -> list[str]:
    with ThreadPoolExecutor(_READERS) as pool:
        return list(with_progress(pool.map(file_hash, paths), "Hashing videos", len(paths)))
