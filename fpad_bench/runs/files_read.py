"""The files that a user's method opens while it runs, which no hash made beforehand can cover."""

import os
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from fpad_bench.common.files import sha256_of

_INSTALLED = {
    Path(folder).resolve()
    for folder in (
        *map(sysconfig.get_path, ("purelib", "platlib", "stdlib")),
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(Path(__file__).parents[1]),
    )
    # On Windows, the environment's own folder is among these.
    if folder != sys.prefix
}
_SYSTEM = [Path(folder) for folder in ("/proc", "/sys", "/etc", "/usr/share", "/usr/lib")]
_READERS = "fpad_bench.protocol.", "fpad_bench.data."
_read_by: WeakKeyDictionary[type, dict[str, str]] = WeakKeyDictionary()
_watching: list["FilesRead"] = []


@cache
def is_installed(file: str | Path) -> bool:
    """Whether it belongs to Python, to a library or to this package."""
    return not _INSTALLED.isdisjoint(Path(file).resolve().parents)


def are_unchanged(hashes: Mapping[str, str]) -> bool:
    return all(Path(name).is_file() and sha256_of(name) == one for name, one in hashes.items())


class FilesRead:
    """`hashes` go by paths from the current folder. What the method itself wrote is no input."""

    def __init__(self, method: type, covered: Iterable[Path]) -> None:
        # A method may keep in memory what an earlier run read.
        self.hashes = _read_by.setdefault(method, {})
        self._folder = Path.cwd()
        self._passed = {one.resolve() for one in (*covered, *_SYSTEM)}

    @contextmanager
    def watching(self) -> Iterator[None]:
        _add_hook()
        _watching.append(self)
        try:
            yield
        finally:
            _watching.remove(self)

    def opened(self, name: str, flags: int) -> None:
        path = Path(name).resolve()
        if not self._passed.isdisjoint([path, *path.parents]) or not _is_by_the_method():
            return
        self._passed.add(path)
        is_input = not flags & (os.O_WRONLY | os.O_RDWR) and path.is_file()
        if is_input and path.suffix not in (".py", ".pyc") and not is_installed(path):
            # A link keeps its own name, as it may lead to another file next time.
            if Path(name).absolute().drive == self._folder.drive:
                name = os.path.relpath(name, self._folder)
            self.hashes[Path(name).as_posix()] = sha256_of(path)


def _is_by_the_method() -> bool:
    """A method also asks the harness for clips, whose files the run's id covers."""
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return not any(name.startswith(_READERS) for name in callers)


@cache
def _add_hook() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching and not isinstance(arguments[0], int):
            with suppress(OSError):
                _watching[-1].opened(os.fsdecode(arguments[0]), arguments[2])

    sys.addaudithook(hook)
