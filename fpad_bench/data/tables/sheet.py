"""The cells of a table, before any column has a meaning."""

import csv
import io
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.tables.headings import unit_of

if TYPE_CHECKING:
    from pandas import DataFrame

WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
MAX_COLUMNS = 1000
_SECOND_COLUMN = re.compile(r'[^\s,;|][ ]*[,;|\t][ ,;|\t"]*[^\s,;|"]|\d +\d')
Record = Mapping[str, object]


class Sheet(NamedTuple):
    """The columns of `cells` count from 0, and its index gives each row's line, entry or place.

    `titles` are the lines above the header. Without a header, `header` is made up. `units` are
    those in a row of their own below the header, by column.
    """

    path: Path
    header: list[str]
    cells: "DataFrame"
    titles: Sequence[str] = ()
    counts: str = "line"
    units: Mapping[int, str] = MappingProxyType({})
    has_header: bool = True

    def unit(self, at: int) -> str | None:
        return self.units.get(at) or unit_of(self.header[at])

    def place(self, row: int) -> str:
        at = self.cells.index[row]
        return f"{self.path}, {at if isinstance(at, str) else f'{self.counts} {at:,}'}"

    def column(self, at: int) -> list[str]:
        cells = self.cells[at]
        return (cells if cells.dtype.kind == "O" else cells.map(str)).tolist()

    def holds_numbers(self, at: int) -> bool:
        return self.cells[at].dtype.kind in "fiu"

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line, and its cells by heading."""
        for line, *cells in self.cells.itertuples(name=None):
            yield line, dict(zip(self.header, map(str.strip, cells), strict=True))


def sheet_of(
    path: Path,
    records: Iterable[tuple[int | str, Record]],
    header: Sequence[str],
    counts: str = "line",
) -> Sheet:
    """The inverse of `Sheet.records`. The records' other fields follow those in `header`."""
    import pandas as pd

    rows = list(records)
    header = list(dict.fromkeys([*header, *(name for _, record in rows for name in record)]))
    cells = pd.DataFrame([r for _, r in rows], [line for line, _ in rows], header, dtype=object)
    texts = cells.where(cells.notna(), "").map(str).astype(object)
    return Sheet(path, header, texts.set_axis(range(len(header)), axis=1), counts=counts)


def refuse_workbook(path: Path) -> None:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise UserError(f'{path}: workbooks are not read. Save the sheet as "CSV UTF-8".')


def split_lines(text: str) -> list[str]:
    return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def single_column(text: str) -> list[str]:
    """Each line's cell, or nothing if the text has several columns."""
    if _SECOND_COLUMN.search(text):
        return []
    return [line.strip(' \t\xa0,;|"') for line in split_lines(text)]


def split_line(line: str, separator: str) -> list[str]:
    """One line's cells, to judge its separator or whether it is the header."""
    line = line[: csv.field_size_limit() - 1]
    if separator == " ":
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def read_sheet(
    path: Path,
    lines: list[str],
    separator: str,
    skipped: int,
    header: list[str],
    numeric: Container[int] = (),
) -> Sheet:
    """The rows after the first `skipped` lines, without empty rows, comments and headers.

    The `numeric` columns skip the step through text, which is slow, if they hold plain numbers.
    """
    import pandas as pd

    width = len(header)
    # pandas holds every row to the width of its first.
    ruler = separator.join("0" * width)
    body = "\n".join([ruler, *_trimmed(lines[skipped:], separator, width)]).rstrip().encode()
    # Earlier releases of pandas round the last digit unless they are told not to.
    version = tuple(map(int, pd.__version__.split(".")[:2]))
    exact = {"float_precision": "round_trip"} if version < (3, 1) else {}
    try:
        cells = pd.read_csv(
            io.BytesIO(body),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            dtype={at: object for at in range(width) if at not in numeric},
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            **exact,
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise _wrong_width(path, skipped + int(long[1]) - 1, int(long[2]), header) from error
        row = re.search(r"EOF inside string starting at row (\d+)", str(error))
        fault = (
            f", line {skipped + int(row[1]):,}: a quote is never closed" if row else f": {error}"
        )
        raise UserError(f"{path}{fault}.") from error
    cells.index += skipped
    if len(cells) <= body.count(b"\n"):
        cells.index += cells.map(lambda cell: str(cell).count("\n")).sum(axis=1).cumsum().to_numpy()
    cells = cells.iloc[1:]

    openings = [cell for cell in cells[0].unique() if _bare(cell) in ("", header[0])]
    doubtful = cells[cells[0].isin(openings)].itertuples(name=None)
    fillers = [line for line, *row in doubtful if list(map(_bare, row)) in ([""] * width, header)]
    cells = cells.drop(fillers)
    if separator == " ":
        # Spaces cannot show which cell is the empty one, unless there is only the first.
        for line in cells.index[cells[width - 1] == ""]:
            if (found := len(split_line(lines[line - 1], " "))) not in (1, width):
                raise _wrong_width(path, line, found, header)
    return Sheet(path, header, cells, lines[:skipped])


def _bare(cell: object) -> str:
    return str(cell).lstrip("\ufeff").strip()


def _trimmed(lines: list[str], separator: str, width: int) -> Iterator[str]:
    """Each line without the empty cells at its end; a comment becomes an empty line."""
    padding = f"{separator} \t\xa0"
    for line in lines:
        kept = line.rstrip(padding)
        if kept.endswith('""') and separator != " ":
            kept = kept[: len(kept) - len(_quoted_padding(kept, separator))]
        if kept.startswith(("#", "```")) and kept.count('"') % 2 == 0:
            spaced = kept[1:2] in padding and len(split_line(line, separator)) != width
            if spaced or len(split_line(kept, separator)) == 1:
                kept = ""
        yield kept


def _quoted_padding(line: str, separator: str) -> str:
    found = re.match(rf'(?:"" *{re.escape(separator)})*', line[::-1])
    return found[0] if found else ""


def _wrong_width(path: Path, line: int, found: int, header: list[str]) -> UserError:
    return UserError(
        f"{path}, line {line:,}: {found} values for the {len(header)} columns "
        f"{examples(header, 12)}. Quote any value that holds the separator."
    )
