"""Hashes of what files hold, remembered between runs so that a large release is read once."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fpad_bench.common.documents import read_json
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_json
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root

# File times are coarse: a file this fresh could change again without its times changing.
_SETTLED_NS = 2 * 10**9


def file_state(path: Path) -> tuple[int, ...]:
    """Changes with the content, even under `cp -p`, which cannot set the inode's own time."""
    try:
        stat = path.stat()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error
    return stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns


class HashMemo:
    """The hashes of the things in one file or folder, by name."""

    def __init__(self, known: dict[str, tuple[str, str]]) -> None:
        self.known = known
        self.learned: dict[str, tuple[str, str]] = {}

    def get(
        self, name: str, files: Sequence[Path], compute: Callable[[], str], how: object = None
    ) -> str:
        """`compute()`, unless the files, and `how` they are read, are as they were last time."""
        states = list(map(file_state, files))
        state = digest([states, how])
        if name in self.known and self.known[name][0] == state:
            return self.known[name][1]
        is_settled = all(time.time_ns() - each[-1] > _SETTLED_NS for each in states)
        found = compute()
        if is_settled:
            self.learned[name] = state, found
        return found


@contextmanager
def hash_memo(source: Path) -> Iterator[HashMemo]:
    path = cache_root() / "hashes" / f"{digest(str(source.resolve()))[:32]}.json"
    memo = HashMemo({})
    with suppress(UserError):
        memo.known = read_json(path, dict[str, tuple[str, str]])
    yield memo
    if memo.learned:
        with suppress(OSError):
            write_json(path, memo.known | memo.learned)
