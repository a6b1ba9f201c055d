"""Finds a table's separator, and its header or first row, below any titles."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, takewhile
from pathlib import Path
from typing import NamedTuple

from fpad_bench.common.errors import UserError
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.tables.headings import candidates, unit_of, word_of
from fpad_bench.data.tables.numbers import is_number
from fpad_bench.data.tables.sheet import MAX_COLUMNS, Sheet, read_sheet, split_line, split_lines

_WITHIN_LINES = 50
_WITHIN_CHARACTERS = 100_000
_SEPARATORS = (",", ";", "\t", "|", " ")


class NoTableError(UserError):
    """The text is not a table of segments or videos at all."""


class _Row(NamedTuple):
    separator: str
    line: int
    cells: list[str]


def parse_sheet(
    path: Path,
    text: str,
    dialect: Dialect,
    headerless: Sequence[str],
    known_headings: Collection[str] = (),
    numeric: Sequence[str] = (),
) -> Sheet:
    """Read a table with a header or, failing that, with just the `headerless` columns.

    The dialect's columns and the `known_headings` mark a header, as the usual headings do.
    `numeric` names the roles whose columns may be read as numbers at once.
    """
    lines = split_lines(text)

    def below(skipped: int, separator: str, header: list[str]) -> Sheet:
        roles = candidates(header)
        columns = [roles[role][0] for role in numeric if role in roles]
        first = next((at for at in range(skipped, len(lines)) if lines[at].strip()), None)
        units = {} if first is None else _units(split_line(lines[first], separator))
        if first is not None and units:
            skipped = first + 1
        return read_sheet(path, lines, separator, skipped, header, columns)._replace(units=units)

    sizes = accumulate(len(line) for line in lines[:_WITHIN_LINES])
    top = lines[: len(list(takewhile(lambda size: size <= _WITHIN_CHARACTERS, sizes)))]
    rows = list(_rows(top))
    words = {word_of(str(heading)) for heading in (*dialect.columns.values(), *known_headings)}
    if header := _header(rows, words):
        _refuse_rows_above(path, rows, header)
        return below(header.line + 1, header.separator, header.cells)

    numbers = [str(dialect.columns.get(role, "")) for role in ("start", "end", "length")]
    times = [int(number) - 1 for number in numbers if number.isdecimal()]
    if first := _first_row(rows, times or [1, 2], None if times else len(headerless)):
        width = max(len(row.cells) for row in rows if row.separator == first.separator)
        names = [str(at + 1) for at in range(width)] if times else list(headerless)
        return below(first.line, first.separator, names)._replace(has_header=False)
    if not text.strip():
        return below(0, " ", list(headerless))
    # The widest line may be a header in other words, whose columns a message can then list.
    widest = max(rows, key=lambda row: (row.separator != " ", len(row.cells)), default=None)
    if widest and widest.separator != " " and not any(map(is_number, widest.cells)):
        return below(widest.line + 1, widest.separator, widest.cells)
    raise NoTableError(
        f"{path}: expected a header that names the columns video, start, end and label, or rows "
        f"of just {' '.join(headerless)}. It begins with {text.strip()[:80].splitlines()[0]!r}. "
        "Move it away if it is no table. Otherwise add a header, or give the columns by number, "
        "such as start=1 end=2 label=3 video={file}."
    )


def _rows(top: list[str]) -> Iterator[_Row]:
    """Each line under each separator that splits it, without the empty cells at its end."""
    for number, line in enumerate(top):
        for separator in _SEPARATORS:
            cells = split_line(line, separator)
            while cells and not cells[-1]:
                cells.pop()
            if 1 < len(cells) <= MAX_COLUMNS:
                yield _Row(separator, number, cells)


def _refuse_rows_above(path: Path, rows: list[_Row], header: _Row) -> None:
    """As when a table was sorted with its header. They would pass for titles."""
    for row in rows:
        is_like = row.separator == header.separator and len(row.cells) == len(header.cells)
        is_data = sum(map(is_number, row.cells)) > 1 and not row.cells[0].startswith("#")
        if row.line < header.line and is_like and is_data:
            raise UserError(
                f"{path}, line {row.line + 1}: a row stands above the header, which is on "
                f"line {header.line + 1}. Move the header to the top."
            )


def _units(cells: list[str]) -> dict[int, str]:
    """By column, if this row states the units of two columns, and holds no times."""
    units = {at: unit for at, cell in enumerate(cells) if (unit := unit_of(cell))}
    is_heading = any(word_of(cells[at]).startswith(("start", "begin", "onset")) for at in units)
    return {} if len(units) < 2 or is_heading or any(map(is_number, cells)) else units


def _header(rows: list[_Row], words: set[str]) -> _Row | None:
    """The line that names the most columns; a real separator outranks spaces, as in a title."""
    best, found = (False, 1), None
    for row in rows:
        named = {columns[0] for columns in candidates(row.cells).values()}
        named |= {at for at, cell in enumerate(row.cells) if cell and word_of(cell) in words}
        rank = (row.separator != " ", len(named))
        if len(named) > 1 and rank > best and not any(map(is_number, row.cells)):
            best, found = rank, row
    return found


def _first_row(rows: list[_Row], times: list[int], width: int | None) -> _Row | None:
    for row in rows:
        fits = len(row.cells) == width if width else len(row.cells) > max(times)
        if fits and all(is_number(row.cells[at]) for at in times):
            # Lines above are titles, up to the first that holds numbers as a damaged row would.
            alike = (other for other in rows if other.separator == row.separator)
            return next(one for one in alike if one is row or sum(map(is_number, one.cells)) > 1)
    return None
