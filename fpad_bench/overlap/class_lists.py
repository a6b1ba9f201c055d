"""Class lists as people save them: a name a line, perhaps numbered, or a column of a table."""

import csv
import re
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text

MAX_NAME_LENGTH = 200
_MAX_BYTES = 2 << 20
_TITLE_ROWS = 4
_HEADER = re.compile(
    r"((class|label|action|activity|category)[ _]?)?names?"
    r"|class(es)?|labels?|actions?|activit(y|ies)|categor(y|ies)",
    re.IGNORECASE,
)
_WORDED = re.compile(r"(?=.*[^\W\d_])[^\x00-\x1f]*")
_NUMBER = re.compile(r"[a-zA-Z]?\d+(\.\d*)?")
_MARKER = re.compile(r"([a-zA-Z]?\d+\s*[.):-]?|[-*•])\s+|\d+[.):]")


def read_class_list(path: Path) -> list[str]:
    """The names in the file's order, each once."""
    lines = [
        line
        for line in read_text(path, _MAX_BYTES).splitlines()
        if line.strip(' \t\xa0,;"') and not line.startswith(("#", "sep="))
    ]
    if not lines:
        raise UserError(f"{path}: no class names. Write one name a line.")
    if lines[0].lstrip().startswith(("{", "[")) or "\0" in lines[0]:
        raise UserError(f"{path}: not a plain list. Save it as UTF-8 text, one name a line.")
    try:
        names = [" ".join(name.split()) for name in _name_column(path, lines)]
    except csv.Error as error:
        raise UserError(f"{path}: {error}. Write one name a line.") from error
    names = _without_numbering(path, [name for name in names if name])
    for name in names:
        if len(name) > MAX_NAME_LENGTH or not _WORDED.fullmatch(name):
            raise UserError(
                f"{path}: {name[:40]!r} is not a class name (words, at most {MAX_NAME_LENGTH} "
                "characters). Write one name a line."
            )
    if not names or (len(names) == 1 and re.search(r"[,;].*[,;]", names[0])):
        raise UserError(f"{path}: no list of class names. Write one name a line.")
    return list(dict.fromkeys(names))


def _name_column(path: Path, lines: list[str]) -> list[str]:
    rows = _rows(lines)
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        headed = [column for column, cell in enumerate(row) if _HEADER.fullmatch(cell)]
        if headed:
            return _only_worded(path, rows[at + 1 :], headed)
    # A first row without the numbers that the others have is a header in other words.
    numbered = [any(map(_NUMBER.fullmatch, row)) for row in rows]
    if len(rows) > 1 and len(rows[0]) > 1 and not numbered[0] and all(numbered[1:]):
        rows = rows[1:]
    return _only_worded(path, rows, list(range(max(map(len, rows)))))


def _rows(lines: list[str]) -> list[list[str]]:
    """A comma parts columns only if nearly every line has one, since names hold commas too."""
    for separator in "\t;,":
        rows = [next(csv.reader([line], delimiter=separator)) for line in lines]
        body = rows[min(_TITLE_ROWS, len(rows) // 2) :]
        if all(len(row) > 1 for row in body):
            return [[cell.strip() for cell in row] for row in rows]
    return [[re.sub(r'^"(.*)"$', r"\1", line.strip(" \t,;")).replace('""', '"')] for line in lines]


def _only_worded(path: Path, rows: list[list[str]], candidates: list[int]) -> list[str]:
    columns = [[row[at] if at < len(row) else "" for row in rows] for at in candidates]
    worded = [cells for cells in columns if not all(map(_NUMBER.fullmatch, filter(None, cells)))]
    if len(worded) != 1:
        found = f"{len(worded)} columns could hold the" if worded else "no column holds"
        raise UserError(
            f'{path}: {found} class names. Write one name a line, or head one column "name".'
        )
    return worded[0]


def _without_numbering(path: Path, names: list[str]) -> list[str]:
    marked = [bool(_MARKER.match(name)) for name in names]
    if 2 * sum(marked) <= len(names):
        return names
    if not all(marked[1:]):
        odd = names[marked.index(False, 1)]
        raise UserError(f"{path}: most lines are numbered, but not {odd!r}. Number all or none.")
    # An unnumbered first line is the list's title.
    return [name[found.end() :].strip() for name in names if (found := _MARKER.match(name))]
