"""Which files this process has run or opened, and when, as Python's audit events tell.

Importing the package starts this, because a method's module may load a file before any run.
"""

import os
import sys
from collections.abc import Callable
from time import time
from types import FrameType
from typing import Any

STARTED_AT = time()
#: When each source file was last run, however it was loaded.
EXECUTED: dict[str, float] = {}
#: When each other file was last read, and by the import of which source file ("" in a run).
OPENED: dict[str, tuple[float, str]] = {}
#: What a method wrote itself, in the current run, is no input.
WRITTEN: set[str] = set()
#: While a user's method runs, these hear of each file that it runs or reads.
LISTENERS: list[Callable[[str], None]] = []
# A run's id covers the features and videos, and hashing a file is not using it.
_OWN_READERS = "fpad_bench.protocol.", "fpad_bench.data.", "fpad_bench.runs.sources"


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "exec":
        name = getattr(arguments[0], "co_filename", "<")
        if not name.startswith("<") and (path := _absolute(name)):
            EXECUTED[path] = time()
            _announce(path)
    elif event == "open" and not isinstance(arguments[0], int):
        name = os.fsdecode(arguments[0])
        if name.endswith(".pyc") or (reader := _reader(sys._getframe().f_back)) is None:
            return
        path = _absolute(name)
        if arguments[2] & (os.O_WRONLY | os.O_RDWR):
            if LISTENERS and path not in OPENED:
                WRITTEN.add(path)
        elif path and path not in WRITTEN:
            OPENED[path] = time(), reader
            _announce(path)


def _reader(frame: FrameType | None) -> str | None:
    """The file that is being imported, "" during a run, or None if no method is concerned."""
    importing = None
    while frame:
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_OWN_READERS):
            return None
        if not importing and frame.f_code.co_name == "<module>" and module != "__main__":
            importing = frame.f_code.co_filename
        frame = frame.f_back
    return "" if LISTENERS else importing


def _absolute(name: str) -> str:
    try:
        return os.path.abspath(name)  # noqa: PTH100 (pathlib would slow `--help`)
    except OSError:  # The current folder is gone. An error here would fail the caller's own call.
        return ""


def _announce(path: str) -> None:
    for listener in list(LISTENERS):
        listener(path)


sys.addaudithook(_hook)
