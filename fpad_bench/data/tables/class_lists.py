"""Class lists as people save them: a name a line, perhaps numbered, or a column of a table."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import read_text
from fpad_bench.data import json_input
from fpad_bench.data.dialect import Dialect, lines_to_write
from fpad_bench.data.names import label_key
from fpad_bench.data.tables.headings import find_column
from fpad_bench.data.tables.sheet import MAX_COLUMNS, read_sheet, split_line

_MAX_BYTES = 2 << 20
_TITLE_ROWS = 4
_NAME_HEADING = re.compile(
    r"((class|label|action|activity|category)[ _]?)?names?"
    r"|class(es)?|labels?|actions?|activit(y|ies)|(?P<group>categor(y|ies))",
    re.IGNORECASE,
)
ID = re.compile(r"[a-zA-Z]?\d+(\.\d*)?")
_MARKER = re.compile(r"(?:([a-zA-Z]?\d+)\s*[.):-]?|[-*•])\s+|(\d+)[.):]")
_EPIC_KITCHENS = re.compile(r"^\W{0,3}id\W{1,9}key\W{1,9}instances\b", re.IGNORECASE | re.MULTILINE)
Rows = list[list[str]]


class ClassList(NamedTuple):
    """`ids` follow `names`, if the list gives any."""

    source: object
    names: list[str]
    ids: list[str] | None = None

    def names_of(self, labels: Iterable[str], place: object) -> dict[str, str]:
        """The name of each label that is an id, or a place in the list."""
        own = set(map(label_key, self.names))
        keys = {label: label_key(label) for label in labels if label_key(label) not in own}
        by_id = dict(zip(map(label_key, self.ids or ()), self.names, strict=False))
        numbers = {int(key) for key in keys.values() if key.isdecimal() and len(key) < 10}
        if numbers and not any(map(str.isdecimal, by_id)):
            first = self._first_number(numbers, place)
            by_id |= {str(number): name for number, name in enumerate(self.names, first)}
        if unnamed := sorted(k for k in keys.values() if k not in by_id and ID.fullmatch(k)):
            raise UserError(
                f"{place}: the classes {examples(unnamed)} have no name in {self.source}, which "
                f"names {examples(by_id) or 'no ids'}. Give the list that belongs to this file."
            )
        return {label: by_id[key] for label, key in keys.items() if key in by_id}

    def _first_number(self, numbers: set[int], place: object) -> int:
        if 0 in numbers or max(numbers) >= len(self.names):
            return min(min(numbers), 1)
        raise UserError(
            f"{place}: the class numbers ({examples(sorted(numbers))}) may count the names in "
            f"{self.source} from 0 or from 1. Give each name its number, as in `1 digging`."
        )


def class_list_of(dialect: Dialect) -> ClassList | None:
    """The names that the dialect gives to class ids."""
    given: object = dialect.class_names
    source: object = "class_names"
    if isinstance(given, str):
        source = path = Path(given).expanduser()
        if path.suffix.lower() != ".json":
            return read_class_ids(path, dialect.class_column)
        given = json_input.parse(path, read_text(path, _MAX_BYTES))
    if given is None:
        return None
    if isinstance(given, dict):
        pairs = json_input.convert(source, given, dict[str, str | int]).items()
        pairs_by_id = [(v, k) if isinstance(v, int) else (k, v) for k, v in pairs]
        return ClassList(source, [str(p[1]) for p in pairs_by_id], [str(p[0]) for p in pairs_by_id])
    return ClassList(source, json_input.convert(source, given, list[str]))


def read_class_ids(path: Path, column: str | int | None) -> ClassList:
    """A class list whose ids may also follow their names, as in `digging 0`."""
    if not column and _EPIC_KITCHENS.search(read_text(path, _MAX_BYTES)):
        column = "key"
    found = parse_class_list(path, column, lambda name: lines_to_write({"class_column": name}))
    trailing = [re.fullmatch(r"(.+) (\d+)", name) for name in found.names]
    if not found.ids and all(trailing):
        pairs = [each.groups() for each in trailing if each]
        if len(set(pairs)) == len({name for name, _ in pairs}):
            return ClassList(path, [name for name, _ in pairs], [number for _, number in pairs])
    return found


def parse_class_list(
    path: Path, column: str | int | None, how_to_choose: Callable[[str], str]
) -> ClassList:
    """`how_to_choose` words the way to give a column, for a table that leaves it open."""
    lines = [
        line
        for line in read_text(path, _MAX_BYTES).splitlines()
        if line.strip(' \t\xa0,;"') and not line.startswith(("#", "sep=", "```"))
    ]
    if not lines:
        raise UserError(f"{path}: no class names. Write one name a line.")
    if lines[0].lstrip().startswith(("{", "[")) or "\0" in lines[0]:
        raise UserError(f"{path}: not a plain list. Save it as UTF-8 text, one name a line.")
    header, rows = _below_header(_rows(path, lines), column)
    columns = [[row[at] for row in rows] for at in range(len(header))]
    worded = [at for at, cells in enumerate(columns) if not _are_ids(filter(None, cells))]
    chosen = _name_columns(header, worded, column)
    if len(chosen) != 1:
        if column:
            fault = f"no column {column!r} with class names"
        elif not worded:
            raise UserError(f"{path}: no column holds class names. Write one name a line.")
        elif chosen:
            fault = f"{len(chosen)} columns could hold the class names"
        else:
            fault = "the column that is headed as the names holds no words"
        raise UserError(
            f"{path}: {fault}. Its columns are {examples(header, 40)}. Write one name a line, or "
            f"choose a column, such as:{how_to_choose(header[(worded or [0])[0]])}"
        )
    kept = [row for row in rows if row[chosen[0]]]
    names = [" ".join(row[chosen[0]].split()) for row in kept]
    # Of several columns of numbers, one headed as an id outranks a row number or a count.
    for at in sorted(range(len(header)), key=lambda at: not header[at].lower().endswith("id")):
        ids = [row[at] for row in kept]
        if _are_ids(ids) and len(set(ids)) == len(ids):
            return _without_numbering(path, names)._replace(ids=ids)
    return _without_numbering(path, names)


def _are_ids(cells: Iterable[str]) -> bool:
    return all(map(ID.fullmatch, cells))


def _rows(path: Path, lines: list[str]) -> Rows:
    """A comma parts columns only if nearly every line has one, since names hold commas too."""
    for separator in "\t;,":
        widths = [len(split_line(line, separator)) for line in lines]
        if min(widths[min(_TITLE_ROWS, len(lines) // 2) :]) > 1:
            if max(widths) > MAX_COLUMNS:
                raise UserError(f"{path}: over {MAX_COLUMNS:,} columns. Write one name a line.")
            sheet = read_sheet(path, lines, separator, 0, [""] * max(widths))
            return sheet.cells.map(str.strip).to_numpy().tolist()
    return [[re.sub(r'^"(.*)"$', r"\1", line.strip(" \t,;")).replace('""', '"')] for line in lines]


def _below_header(rows: Rows, column: str | int | None) -> tuple[list[str], Rows]:
    """The header, which is the columns' numbers if there is none, and the rows below it."""
    named = column and not str(column).isdecimal()
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        chosen = named and find_column(row, str(column)) is not None
        if chosen or any(map(_NAME_HEADING.fullmatch, row)):
            return row, [other for other in rows[at + 1 :] if other != row]
    # A first row without the numbers that the others have is a header in other words.
    numbered = [any(map(ID.fullmatch, row)) for row in rows]
    if len(rows) > 1 and any(rows[0][1:]) and not numbered[0] and all(numbered[1:]):
        return rows[0], rows[1:]
    return [str(at + 1) for at in range(len(rows[0]))], rows


def _name_columns(header: list[str], worded: list[int], column: str | int | None) -> list[int]:
    if column:
        return [at for at in worded if at == find_column(header, column)]
    # Beside other words, a category may be the class or a group of classes.
    headings = map(_NAME_HEADING.fullmatch, header)
    named = [at for at, found in enumerate(headings) if found and not found["group"]]
    return [at for at in worded if at in named or not named]


def _without_numbering(path: Path, names: list[str]) -> ClassList:
    markers = [_MARKER.match(name) for name in names]
    if 2 * sum(map(bool, markers)) <= len(names):
        return ClassList(path, names)
    if not all(markers[1:]):
        odd = names[markers.index(None, 1)]
        raise UserError(f"{path}: most lines are numbered, but not {odd!r}. Number all or none.")
    # An unnumbered first line is the list's title.
    found = [marker for marker in markers if marker]
    ids = [marker[1] or marker[2] for marker in found]
    bare = [marker.string[marker.end() :].strip() for marker in found]
    return ClassList(path, bare, ids if all(ids) else None)
