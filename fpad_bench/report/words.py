"""Counts, lists of splits and file names, as a report writes them."""

import re
from collections.abc import Iterable

_FOLDERS = re.compile(r"""(?<![^\s=(\['"])(?:/|[A-Za-z]:[\\/]+)(?!\s)(?:[^\n/\\'",=]+[/\\]+)+""")


def without_folders(text: str) -> str:
    """A report is shared, and an absolute path in it would show the user's own folders."""
    return _FOLDERS.sub("…/", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:80] or "unnamed"


def shots_name(shots: int) -> str:
    return f"{shots}-shot" if shots else "zero-shot"


def in_natural_order(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=lambda name: (len(name), name))


def splits_name(splits: Iterable[str]) -> str:
    """`randomSplit1..3` for splits that are numbered in a row, and otherwise a list."""
    names = in_natural_order(splits)
    stem = names[0].rstrip("0123456789")
    numbers = [name.removeprefix(stem) for name in names]
    in_a_row = all(map(str.isdecimal, numbers)) and len(numbers) > 1
    if in_a_row and int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1:
        return f"{names[0]}..{numbers[-1]}"
    return ", ".join(names)
