"""Gets one file over HTTP, going on from where an earlier attempt stopped."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import requests
from rich import console, markup, progress

from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import note

_TIMEOUT_SECONDS = 30
_CHUNK_BYTES = 1 << 16
_LOG_EVERY_SECONDS = 10


def fetch(url: str, partial: Path, limit: int) -> None:
    """Make `partial` hold the whole file. A broken connection is tried again while it gains."""
    note(f"Downloading {url}")
    # It tells the server which version the bytes so far belong to.
    version = partial.with_suffix(".version")
    most = _size(partial)
    while True:
        try:
            _append(url, partial, version, limit)
        except requests.RequestException as error:
            if _size(partial) > most:
                most = _size(partial)
                continue
            kept = f" The {most:,} bytes so far are kept, and the command resumes." if most else ""
            raise UserError(f"{url}: {str(error).rstrip('.')}. Try again.{kept}") from error
        version.unlink(missing_ok=True)
        return


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append(url: str, partial: Path, version: Path, limit: int) -> None:
    headers = {"Accept-Encoding": "identity"}
    if (done := _size(partial)) and version.exists():
        headers |= {"Range": f"bytes={done}-", "If-Range": version.read_text()}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if response.status_code == requests.codes.range_not_satisfiable and "Range" in headers:
            return
        response.raise_for_status()
        if response.status_code != requests.codes.partial_content:
            done = 0
        length = response.headers.get("Content-Length", "")
        total = done + int(length) if length.isdecimal() else None
        with partial.open("ab" if done else "wb") as file, _bar(partial.stem, total) as show:
            version.unlink(missing_ok=True)
            if tag := response.headers.get("ETag") or response.headers.get("Last-Modified"):
                version.write_text(tag)
            for chunk in response.iter_content(_CHUNK_BYTES):
                if max(done + len(chunk), total or 0) > limit:
                    raise UserError(f"{url}: larger than the limit of {limit >> 20:,} MiB.")
                done += file.write(chunk)
                show(done)


@contextmanager
def _bar(name: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, and a line every few seconds in a log."""
    stderr, logged = console.Console(stderr=True), time.monotonic()
    sizes = progress.DownloadColumn(), progress.TransferSpeedColumn()
    columns = (*progress.Progress.get_default_columns(), *sizes)
    with progress.Progress(*columns, console=stderr, disable=not stderr.is_terminal) as bar:
        task = bar.add_task(markup.escape(name), total=total)

        def show(done: int) -> None:
            nonlocal logged
            bar.update(task, completed=done)
            if not stderr.is_terminal and time.monotonic() - logged > _LOG_EVERY_SECONDS:
                note(f"{name}: {done >> 20:,} MiB" + (f" of {total >> 20:,}" if total else ""))
                logged = time.monotonic()

        yield show
