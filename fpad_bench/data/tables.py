"""The one reader of delimited text, for annotations and predictions alike."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.numbers import decimal_mark, parse_number

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
MAX_COLUMNS = 1000
_HEADER_WITHIN_LINES = 50
_HEADER_WITHIN_CHARACTERS = 100_000
_SEPARATORS = (",", ";", "\t", "|", " ")
_IN_SECONDS = "(in)?(s|secs?|seconds)?"
# Headings in lower case without punctuation. Where several match, the earliest pattern wins.
_HEADINGS = {
    "video": ["video", "video(id|name|file)", "episode(id)?", "vid|youtubeid|file(name)?"],
    "start": [f"t?start(time)?{_IN_SECONDS}", f"(begin(time)?|onset){_IN_SECONDS}"],
    "end": [f"t?end(time)?{_IN_SECONDS}", f"(stop(time)?|offset){_IN_SECONDS}"],
    "label": ["label", "(label|class|action|activity|category)(name)?", "type", "(class|label)id"],
    "score": ["score", "conf(idence)?|prob(ability)?"],
    "subset": ["subset", "split|set"],
    "duration": [f"videoduration{_IN_SECONDS}", f"duration{_IN_SECONDS}", "seconds"],
    "fps": ["rfps", "fps|framerate"],
    "frames": ["(num|total)?frames?|framecount", "count"],
}
_NUMERIC = ("start", "end", "score", "duration", "fps")
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|N/A|DIV/0!|NUM!|ERROR!)")


@dataclass
class Table:
    """The columns that were recognised, under their standard names, and each row's line."""

    path: Path
    header: list[str]
    lines: list[int]
    columns: dict[str, list[str]]

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.lines[row]:,}"

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self.columns]:
            raise UserError(
                f"{self.path}: no column for {', '.join(missing)} among "
                f"{examples(self.header, 12)}. Name the columns {', '.join(names)}, "
                "with times in seconds."
            )

    def texts(self, name: str, optional: bool = False) -> list[str]:
        cells = [cell.strip() for cell in self.columns.get(name) or [""] * len(self.lines)]
        for cell in dict.fromkeys(cells):
            if not cell and not optional:
                raise UserError(f"{self.place(cells.index(cell))}: {name} is empty. Fill it in.")
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise UserError(
                    f"{self.place(cells.index(cell))}: a spreadsheet has replaced the {name} by "
                    f"{cell}. Import the original with that column as text."
                )
        return cells

    def numbers(self, name: str, optional: bool = False) -> NDArray[np.float64]:
        """NaN stands for an empty cell, which only an optional column may have."""
        if name not in self.columns:
            return np.full(len(self.lines), np.nan)
        if not self._has_commas:
            try:
                return np.array(self.columns[name], np.float64)
            except ValueError:
                pass
        cells = self.texts(name, optional)
        values = {"": np.nan}
        for cell in dict.fromkeys(filter(None, cells)):
            try:
                values[cell] = parse_number(cell, self._decimal_mark)
            except ValueError as error:
                place = self.place(cells.index(cell))
                raise UserError(f"{place}: {name} {cell[:40]!r} {error}.") from error
        return np.array([values[cell] for cell in cells], np.float64)

    def times(self, optional: bool = False) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        cells = chain(self.columns["start"], self.columns["end"])
        if len(self.lines) > 1 and all(re.fullmatch(r"\s*\d+:\d\d:00\s*", cell) for cell in cells):
            raise UserError(
                f"{self.place(0)}: every time is a whole minute, as when a spreadsheet takes "
                "minutes:seconds for hours:minutes. Write the times in seconds."
            )
        return self.numbers("start", optional), self.numbers("end", optional)

    def _numeric_cells(self) -> Iterator[str]:
        return chain.from_iterable(self.columns.get(name, ()) for name in _NUMERIC)

    @cached_property
    def _has_commas(self) -> bool:
        return "," in "".join(self._numeric_cells())

    @cached_property
    def _decimal_mark(self) -> str | None:
        return decimal_mark(set(self._numeric_cells())) if self._has_commas else "."


def refuse_workbook(path: Path) -> None:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise UserError(f'{path}: workbooks are not read. Save the sheet as "CSV UTF-8".')


def parse_table(path: Path, text: str, headerless: Sequence[str] = ()) -> Table:
    """Read a table with a header or, failing that, with just the `headerless` columns."""
    try:
        top = list(islice(_lines(text[:_HEADER_WITHIN_CHARACTERS]), _HEADER_WITHIN_LINES))
        separator, skipped, header = _find_header(top) or _find_first_row(path, top, headerless)
        positions = _positions(header)
        repeated = [header[at] for at in positions.values() if header.count(header[at]) > 1]
        if repeated:
            raise UserError(f"{path}: two columns are headed {repeated[0]!r}. Keep one.")
        lines, cells = _body(path, text, separator, skipped, header)
    except csv.Error as error:
        raise UserError(f"{path}: not a readable table ({error}).") from error
    columns = {name: cells[at :: len(header)] for name, at in positions.items()}
    return Table(path, header, lines, columns)


def _lines(text: str) -> Iterator[str]:
    """Any line ends; StringIO would hold four bytes a character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def _rows(lines: Iterator[str], separator: str) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _splits(top: list[str]) -> Iterator[tuple[str, int, list[str]]]:
    """Each of the first lines under each separator, without the empty cells at its end."""
    for number, line in enumerate(top):
        for separator in _SEPARATORS:
            cells = [cell.strip() for cell in next(_rows(iter([line]), separator), [])]
            while cells and not cells[-1]:
                cells.pop()
            if len(cells) <= MAX_COLUMNS:
                yield separator, number, cells


def _positions(header: list[str]) -> dict[str, int]:
    words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    positions: dict[str, int] = {}
    for name, patterns in _HEADINGS.items():
        for pattern in patterns:
            for at, word in enumerate(words):
                if re.fullmatch(pattern, word):
                    positions.setdefault(name, at)
    return positions


def _find_header(top: list[str]) -> tuple[str, int, list[str]] | None:
    """The line that names the most columns; a real separator outranks spaces, as in a title."""
    best, found = (False, 1), None
    for separator, number, cells in _splits(top):
        named = len(_positions(cells))
        if named > 1 and (separator != " ", named) > best and not any(map(_is_number, cells)):
            best, found = (separator != " ", named), (separator, number + 1, cells)
    return found


def _find_first_row(
    path: Path, top: list[str], columns: Sequence[str]
) -> tuple[str, int, list[str]]:
    filled = [number for number, line in enumerate(top) if line.strip()]
    if columns and not filled:
        return " ", 0, list(columns)
    for separator, number, cells in _splits(top) if columns else ():
        if len(cells) == len(columns) and _is_number(cells[1]) and _is_number(cells[2]):
            # Lines above are titles, up to the first that holds numbers as a damaged row would.
            rows_above = (
                above
                for used, above, cells in _splits(top[:number])
                if used == separator and sum(map(_is_number, cells)) > 1
            )
            return separator, next(rows_above, number), list(columns)
    first = f"It begins with {top[filled[0]].strip()[:80]!r}." if filled else "It is empty."
    rows = f", or rows of just {' '.join(columns)}" if columns else ""
    raise UserError(
        f"{path}: expected a header that names the columns video, start, end and label{rows}. "
        + first
    )


def _is_number(cell: str) -> bool:
    try:
        parse_number(cell, ".")
    except ValueError:
        return False
    return True


def _body(
    path: Path, text: str, separator: str, skipped: int, header: list[str]
) -> tuple[list[int], list[str]]:
    """Line numbers, and all cells in one flat list, which spares the garbage collector."""
    width = len(header)
    rows = _rows(islice(_lines(text), skipped, None), separator)
    lines: list[int] = []
    cells: list[str] = []
    for row in rows:
        if not "".join(row).strip() or row[:width] == header:
            continue
        if len(row) != width:
            if row[0].startswith(("#", "```")) and (len(row) == 1 or row[0] == "#"):
                continue
            if "".join(row[width:]).strip() or separator == " ":
                raise UserError(
                    f"{path}, line {skipped + rows.line_num:,}: {len(row)} values for the {width} "
                    f"columns {examples(header, 12)}. Quote any value that holds the separator."
                )
            row = (row + [""] * width)[:width]
        lines.append(skipped + rows.line_num)
        cells += row
    return lines, cells
