"""Progress and notes, on stderr."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_LOG_EVERY_SECONDS = 10
_label: ContextVar[str] = ContextVar("label", default="")


def note(message: str) -> None:
    print(_label.get() + message, file=sys.stderr, flush=True)


@contextmanager
def labelled(name: str) -> Iterator[None]:
    """For work that shares the terminal: its notes start with its name, and it shows no bar."""
    token = _label.set(f"  {name}: ")
    try:
        yield
    finally:
        _label.reset(token)


def with_progress(items: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """Show a bar on a terminal, and a line every few seconds in a log."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    if sys.stderr.isatty() and not _label.get():
        from rich import console, markup, progress

        stderr = console.Console(stderr=True)
        yield from progress.track(items, markup.escape(what), total, console=stderr, transient=True)
        return
    shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - shown > _LOG_EVERY_SECONDS:
            note(f"{what}: {done:,}" + (f" of {total:,}" if total else ""))
            shown = time.monotonic()
