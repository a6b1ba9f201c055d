"""Hashes of feature values, remembered between runs so that a large release is read once."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.documents import read_json
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_json
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.common.progress import with_progress
from fpad_bench.data.features.layouts import Index

# File times are coarse: a file this fresh could change again without its times changing.
_SETTLED_NS = 2 * 10**9


def content_hashes(
    source: Path, arrays: Index, read: Callable[[str], NDArray[np.float32]], scale: float | None
) -> dict[str, str]:
    memo_path = cache_root() / "feature-hashes" / f"{digest(str(source.resolve()))[:32]}.json"
    memo: dict[str, tuple[str, str]] = {}
    with suppress(UserError):
        memo = read_json(memo_path, dict[str, tuple[str, str]])
    hashes, learned = {}, {}
    for video_id, streams in with_progress(arrays.items(), "Hashing features"):
        stats = [stored.path.stat() for stored in streams]
        times = [(stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]
        state = digest([list(map(str, streams)), times, scale])
        if video_id in memo and memo[video_id][0] == state:
            hashes[video_id] = memo[video_id][1]
            continue
        settled = all(time.time_ns() - stat.st_ctime_ns > _SETTLED_NS for stat in stats)
        array = read(video_id)
        content = hashlib.sha256(repr(array.shape).encode())
        content.update(array.astype("<f4", copy=False).data)
        hashes[video_id] = content.hexdigest()
        if settled:
            learned[video_id] = state, hashes[video_id]
    if learned:
        with suppress(OSError):
            write_json(memo_path, memo | learned)
    return hashes
