"""Hashes of whole video files, remembered so that a large release is read once."""

import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from fpad_bench.common.files import sha256_of, write_bytes
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.common.progress import with_progress
from fpad_bench.data.video.container import file_state

# File times are coarse: a file this fresh could change again without its times changing.
_SETTLED_NS = 2 * 10**9
_READERS = 4


def file_hash(path: Path) -> str:
    state = file_state(path)
    memo = cache_root() / "video-hashes" / digest([str(path.resolve()), state])[:32]
    with suppress(OSError):
        return memo.read_text()
    is_settled = time.time_ns() - state[-1] > _SETTLED_NS
    content = sha256_of(path)
    if is_settled:
        with suppress(OSError):
            write_bytes(memo, content.encode())
    return content


def file_hashes(paths: Sequence[Path]) -> list[str]:
    with ThreadPoolExecutor(_READERS) as pool:
        return list(with_progress(pool.map(file_hash, paths), "Hashing videos", len(paths)))
