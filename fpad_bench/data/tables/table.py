"""A sheet whose columns have roles, and whose cells are read as names, numbers and times."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.dialect import FILE_NAME, Dialect, lines_to_write
from fpad_bench.data.tables.header import NoTableError
from fpad_bench.data.tables.headings import candidates, find_column, word_of
from fpad_bench.data.tables.numbers import decimal_mark, is_number, parse_number, split_range
from fpad_bench.data.tables.sheet import Sheet

Floats = NDArray[np.float64]
#: How R, pandas, BORIS and people write that a value is missing.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "?"})
_NUMERIC = ("start", "end", "length", "score", "duration", "fps")
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|REF!|VALUE!|N/A|DIV/0!|NUM!|ERROR!)")
_TOTAL = re.compile(r"(grand|sub)?totals?|sum|summe|gesamt|mean|average")
_SAME_TIME_SECONDS = 0.05
_MOMENT = re.compile(r"frames?|position|(game)?time(stamp)?s?|seconds")


class Table:
    """`columns` gives each role's place in the sheet: the dialect's, or else by its heading."""

    def __init__(self, sheet: Sheet, dialect: Dialect, predictions: bool = False) -> None:
        self.sheet, self.path, self.dialect = sheet, sheet.path, dialect
        self._predictions = predictions
        given = {role: find_column(sheet.header, name) for role, name in dialect.columns.items()}
        self.given: dict[str, int] = {role: at for role, at in given.items() if at is not None}
        self.columns = dict(self.given)
        for role, found in candidates(sheet.header).items():
            free = [at for at in found if at not in self.given.values()]
            if free and role not in self.given:
                self.columns[role] = self._choose(role, free)
        if "length" in self.given and "end" not in self.given:
            self.columns.pop("end", None)
        for at in self.columns.values():
            if sheet.header.count(sheet.header[at]) > 1:
                raise UserError(
                    f"{self.path}: two columns are headed {sheet.header[at]!r}. Keep one."
                )
        self.total_rows = 0
        self._split_ranges()
        self._drop_totals()

    def __len__(self) -> int:
        return len(self.sheet.cells)

    def heading(self, role: str) -> str:
        return self.sheet.header[self.columns[role]] if role in self.columns else ""

    def require(self, *roles: str) -> None:
        """Each role needs a column, and the very one that the dialect names for it."""
        named = {str(role): name for role, name in self.dialect.columns.items()}
        wanted = ["length" if r == "end" and "length" in named else r for r in roles]
        missing = [
            role
            for role in wanted
            if role not in (self.given if role in named and role != "video" else self.columns)
            and named.get(role) != FILE_NAME
        ]
        if {"start", "end"} <= set(missing) and "label" in self.columns and "start" not in named:
            for heading in filter(lambda one: _MOMENT.fullmatch(word_of(one)), self.sheet.header):
                raise self._point_events(self.path, heading)
        if missing:
            names = (f"{role} ({named[role]!r})" if role in named else role for role in missing)
            hints = {
                "video": f" Give {FILE_NAME} as the video if the file is named after it.",
                "score": " Scores rank the detections; if all are equally sure, write 1 for each.",
                "end": " A column of lengths can be given as length, in place of end.",
            }
            lost = "video" in missing and "start" in missing
            raise (NoTableError if lost else UserError)(
                f"{self.path}: no column for {', '.join(names)} among "
                f"{examples(filter(None, self.sheet.header), 40)}."
                f"{''.join(hints.get(role, '') for role in missing)} Say which column to use:"
                + self._columns_to_write(dict.fromkeys(missing, "COLUMN"))
            )

    def keep(self, rows: NDArray[np.bool_]) -> None:
        self.sheet = self.sheet._replace(cells=self.sheet.cells[rows])

    def rows_of_a_video_alone(self) -> NDArray[np.bool_]:
        """The rows without any cell of a segment."""
        alone = np.ones(len(self), bool)
        for role in ("start", "end", "length", "label", "score"):
            if role in self.columns and alone.any():
                is_text = not self.sheet.holds_numbers(self.columns[role])
                alone &= is_text and [c.strip().casefold() in MISSING for c in self._cells(role)]
        return alone

    def texts(self, role: str, optional: bool = False) -> list[str]:
        if (role, FILE_NAME) in self.dialect.columns.items():
            return [self.path.stem] * len(self)
        cells = [cell.strip() for cell in self._cells(role)] or [""] * len(self)
        for cell in dict.fromkeys(cells):
            if not cell and not optional:
                place = self.sheet.place(cells.index(cell))
                raise UserError(f"{place}: {role} is empty. Fill it in.")
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise UserError(
                    f"{self.sheet.place(cells.index(cell))}: a spreadsheet has replaced the {role} "
                    f"by {cell}. Import the original with that column as text."
                )
        return cells

    def numbers(self, role: str, optional: bool = False) -> Floats:
        """NaN stands for a missing value, which only an optional column may have."""
        if role not in self.columns:
            return np.full(len(self), np.nan)
        if self.sheet.holds_numbers(self.columns[role]):
            return self.sheet.cells[self.columns[role]].to_numpy(np.float64, copy=True)
        cells = self._cells(role)
        if not self._has_commas:
            with suppress(ValueError):
                return np.array(cells, np.float64)
        if optional:
            cells = ["" if cell.strip().casefold() in MISSING else cell for cell in cells]
        else:
            cells = self.texts(role)
        values = {"": np.nan}
        for cell in dict.fromkeys(filter(None, cells)):
            try:
                values[cell] = parse_number(cell, self._decimal_mark)
            except ValueError as error:
                place = self.sheet.place(cells.index(cell))
                raise UserError(f"{place}: {role} {cell[:40]!r} {error}.") from error
        return np.array([values[cell] for cell in cells], np.float64)

    def times(self, optional: bool = False) -> tuple[Floats, Floats]:
        """Starts and ends, in `time_unit`."""
        cells = chain(self._cells("start"), self._cells("end")) if self._has(":", "start") else [""]
        if len(self) > 1 and all(re.fullmatch(r"\s*\d+:\d\d:00\s*", cell) for cell in cells):
            raise UserError(
                f"{self.sheet.place(0)}: every time is a whole minute, as when a spreadsheet takes "
                "minutes:seconds for hours:minutes or a column gives the time of day. "
                "Write the times in seconds."
            )
        start = self.numbers("start", optional)
        if "end" in self.columns:
            return start, self.numbers("end", optional)
        return start, (start + self.numbers("length", optional)).round(9)

    def stated_unit(self, role: str) -> str | None:
        """The unit that a column shows by its cells or its heading."""
        if role not in self.columns or self._has(":", role):
            return "seconds" if role in self.columns else None
        # A user who names both the column and the unit knows better than the heading.
        overruled = self.dialect.time_unit and role in self.given and role != "duration"
        return None if overruled else self.sheet.unit(self.columns[role])

    @property
    def time_unit(self) -> str | None:
        """None where neither the table nor the dialect states it."""
        roles = ("start", "end" if "end" in self.columns else "length")
        stated = [unit for role in roles if (unit := self.stated_unit(role))]
        if len(set(stated)) > 1:
            raise UserError(
                f"{self.path}: {self.heading(roles[0])!r} counts {stated[0]}, but "
                f"{self.heading(roles[1])!r} counts {stated[1]}. Use two columns of one unit."
            )
        return stated[0] if stated else self.dialect.time_unit

    def _cells(self, role: str) -> list[str]:
        return self.sheet.column(self.columns[role]) if role in self.columns else []

    def _has(self, mark: str, role: str) -> bool:
        is_text = role in self.columns and not self.sheet.holds_numbers(self.columns[role])
        return is_text and mark in "".join(self._cells(role))

    @cached_property
    def _has_commas(self) -> bool:
        return any(self._has(",", role) for role in _NUMERIC)

    @cached_property
    def _decimal_mark(self) -> str | None:
        if not self._has_commas:
            return "."
        return decimal_mark(set(chain.from_iterable(map(self._cells, _NUMERIC))))

    def _choose(self, role: str, found: list[int]) -> int:
        if role in ("start", "end"):
            found = self._rival_times(found)
        elif role == "label":
            found = self._rival_labels(found)
        if role not in ("start", "end", "label") or len(found) == 1:
            return found[0]
        first, second = (self.sheet.header[at] for at in found[:2])
        if first == second:
            return found[0]
        raise UserError(
            f"{self.path}: both {first!r} and {second!r} could be the {role}, and they differ. "
            f"Say which column to use, such as:{self._columns_to_write({role: second})}"
        )

    def _rival_times(self, found: list[int]) -> list[int]:
        """The columns that disagree; otherwise the one to use."""
        sheet, wanted = self.sheet, self.dialect.time_unit or "seconds"
        if not any("onset" in word_of(heading) for heading in sheet.header):
            # Beside an end, an offset is a shift in time.
            found = [at for at in found if "offset" not in word_of(sheet.header[at])] or found
        stated = [at for at in found if sheet.unit(at) == wanted]
        fitting = [at for at in found if sheet.unit(at) in (wanted, None)]
        if wanted != "seconds" and stated:
            fitting = stated
        elif wanted == "seconds" and not stated:
            stated = [at for at in found if sheet.unit(at) == "milliseconds"]
            fitting += stated
        if len(fitting) < 2:
            return (fitting or found)[:1]
        samples = {at: sheet.column(at)[:100] for at in fitting}
        values = {
            at: np.array([parse_number(c, ".") if is_number(c) else np.nan for c in cells])
            / (1000 if sheet.unit(at) == "milliseconds" else 1)
            for at, cells in samples.items()
        }
        first, *others = [at for at in fitting if np.isfinite(values[at]).any()] or fitting[:1]
        rivals = [first]
        rivals += [
            at for at in others if (abs(values[at] - values[first]) > _SAME_TIME_SECONDS).any()
        ]
        counted = [at for at in rivals if ":" not in "".join(samples[at])]
        # Beside a column that states its unit, a clock that disagrees is the time of day.
        return counted if len(counted) == 1 and counted[0] in stated else rivals

    def _rival_labels(self, found: list[int]) -> list[int]:
        """A category may be the class, or a group of the classes that another column holds."""
        words = [word_of(self.sheet.header[at]) for at in found[:2]]
        if len(found) > 1 and words[0].startswith("category") and words[1] != "type":
            category, other = (self.sheet.cells[at].nunique() for at in found[:2])
            if category < other:
                return found[:2]
        return found[:1]

    def _columns_to_write(self, columns: dict[str, str]) -> str:
        return lines_to_write({"columns": self.dialect.columns | columns}, self._predictions)

    def _split_ranges(self) -> None:
        """A column that holds both times becomes two, where there are no others."""
        roles = self.columns.keys()
        is_meant = roles & {"label", "score"} and roles.isdisjoint(("start", "end"))
        if "range" not in self.columns or not (is_meant or "range" in self.given):
            return
        sheet, heading, cells = self.sheet, self.heading("range"), self._cells("range")
        pairs = [("", "") if c.strip().casefold() in MISSING else split_range(c) for c in cells]
        if None in pairs:
            cell, place = cells[pairs.index(None)], sheet.place(pairs.index(None))
            if is_number(cell):
                raise self._point_events(place, heading)
            raise UserError(f"{place}: {heading} {cell[:40]!r} is not a range such as 12 - 18.")
        width, split = len(sheet.header), sheet.cells.copy()
        for at in (0, 1):
            split[width + at] = np.array([pair[at] for pair in pairs if pair], object)
        unit = None if self.dialect.time_unit else sheet.unit(self.columns["range"])
        header = [
            *sheet.header,
            *(f"{role} ({unit})" if unit else role for role in ("start", "end")),
        ]
        self.sheet = sheet._replace(header=header, cells=split)
        self.columns |= {"start": width, "end": width + 1}

    def _point_events(self, place: object, heading: str) -> UserError:
        return UserError(
            f"{place}: these events have one time each ({heading!r}), and no start and end. "
            "Detection is scored by overlap in time, so give each event a start and an end."
        )

    def _drop_totals(self) -> None:
        """A spreadsheet's total row is known by its word, or by its sums in any language."""
        if len(self) < 2 or not {"video", "start"} <= self.columns.keys():
            return
        cells = self.sheet.cells
        first, last = str(cells[0].iloc[-1]), str(cells[self.columns["video"]].iloc[-1])
        alone = (cells[self.columns["video"]] == last).sum() == 1
        word = first if is_number(last) or not last.strip() else last
        named = _TOTAL.fullmatch(word_of(word)) and (alone or word != last)
        if named or (alone and self._ends_with_sums()):
            note(f"{self.sheet.place(len(self) - 1)}: left out, as a row of totals.")
            self.sheet, self.total_rows = self.sheet._replace(cells=cells.iloc[:-1]), 1

    def _ends_with_sums(self) -> bool:
        label = "".join(self._cells("label")[-1:]).strip()
        if len(self) < 3 or not (is_number(label) or (not label and "label" in self.columns)):
            return False
        roles = [role for role in ("start", "end", "score") if role in self.columns]
        with suppress(UserError):
            columns = map(self.numbers, [*roles, "label"] if label else roles)
            return all(np.isclose(values[:-1].sum(), values[-1], 1e-3) for values in columns)
        return False
