"""Replies, kept as they arrive, so that a broken episode goes on from its next window."""

from contextlib import suppress
from pathlib import Path
from threading import Lock

import msgspec

from fpad_bench.methods.vlm.server import Reply


class Journal:
    """One line of JSON for each request. Without a path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._writing = path, Lock()
        self.earlier: dict[str, Reply] = {}
        for line in path.read_bytes().splitlines() if path and path.is_file() else ():
            with suppress(msgspec.DecodeError, UnicodeDecodeError):  # A kill cut it off.
                key, reply = msgspec.json.decode(line, type=tuple[str, Reply])
                self.earlier[key] = reply

    def add(self, key: str, reply: Reply) -> None:
        if self._path:
            with self._writing, self._path.open("ab") as file:
                # The line break goes first, to end any line that was cut off.
                file.write(b"\n" + msgspec.json.encode((key, reply)))
