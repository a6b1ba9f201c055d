"""Reading within a size limit, and writing so that a file is whole or absent."""

import hashlib
import os
import re
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from fpad_bench.common.errors import UserError

MAX_INPUT_BYTES = 2 << 30


def read_bytes(path: Path, limit: int = MAX_INPUT_BYTES) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise UserError(f"{path}: larger than the limit of {limit >> 20:,} MiB for this input.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from error


def read_text(path: Path, limit: int = MAX_INPUT_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{path}: byte {error.start} is not UTF-8. Save it as UTF-8.") from error


def sha256_of(path: str | Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """A scratch path with the same suffix, which replaces `path` once the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.part{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        if error.errno is None:
            raise
        # A full disk names no file, and the scratch name would mean nothing to the user.
        own = error.filename is None or Path(error.filename) == scratch
        raise OSError(error.errno, error.strerror, str(path if own else error.filename)) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def check_writable(folder: Path) -> None:
    """For use before long work, which would be lost if its folder could take no file."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"\0")
    except OSError as error:
        raise UserError(f"{folder}: cannot write there: {error.strerror}.") from error


def write_bytes(path: Path, content: bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)


def json_text(document: object) -> str:
    """Indented, with each list of numbers on one line."""
    text = msgspec.json.format(msgspec.json.encode(document), indent=1).decode() + "\n"
    return re.sub(r"\[\n[-+.\de,\s]+\]", lambda numbers: "".join(numbers[0].split()), text)


def write_json(path: Path, document: object) -> None:
    write_bytes(path, json_text(document).encode())
