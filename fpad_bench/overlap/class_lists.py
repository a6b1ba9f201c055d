"""A user's list of class names, checked to be words that can be compared."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.tables.class_lists import ID, parse_class_list

MAX_NAME_LENGTH = 200
_WORDED = re.compile(r"(?=.*[^\W\d_])[^\x00-\x1f]*")


def read_class_list(path: Path, column: str | int | None = None) -> list[str]:
    """The names in the file's order, each once. `column` is a heading, or a number from 1."""
    names = parse_class_list(path, column, _how_to_choose).names
    for name in names:
        if len(name) > MAX_NAME_LENGTH or not _WORDED.fullmatch(name):
            raise UserError(
                f"{path}: {name[:40]!r} is not a class name (words, at most {MAX_NAME_LENGTH} "
                "characters). Write one name a line."
            )
    if not names or (len(names) == 1 and re.search(r"[,;].*[,;]", names[0])):
        raise UserError(f"{path}: no list of class names. Write one name a line.")
    return list(dict.fromkeys(names))


def why_unjudged(names: Sequence[str]) -> str:
    """What to do about names that the matcher does not understand."""
    if all(map(ID.fullmatch, names)):
        return (
            f"The labels {examples(names)} are ids, and overlap is judged by names. Give their "
            "names as `class_names` in dataset.json (docs/own-data.md)."
        )
    return f"The matcher cannot judge {examples(names)}. A --review can clear them."


def _how_to_choose(heading: str) -> str:
    return f"\n  to `overlap --classes`:  --column {shlex.quote(heading)}"
