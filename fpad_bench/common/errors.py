"""The one error that users are meant to see."""

from collections.abc import Iterable
from pathlib import Path

from fpad_bench.common.locations import cache_root


class UserError(Exception):
    """Bad input. The message names the file and the place, and says how to correct it."""


def explained(error: Exception) -> str:
    """The message for a user, who may not know that a path belongs to the cache."""
    if not (isinstance(error, OSError) and error.strerror and isinstance(error.filename, str)):
        return str(error)
    message = f"{error.filename}: {error.strerror}."
    if Path(error.filename).resolve().is_relative_to(cache_root().resolve()):
        message += " This is the cache; set FPAD_BENCH_CACHE to use another folder."
    return message


def examples(items: Iterable[object], most: int = 5) -> str:
    """A few of the items for a message, and how many are left out."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
