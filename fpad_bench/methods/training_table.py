"""The values that a method logs while it trains, as a CSV file that is always up to date."""

import csv
import io
import operator
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fpad_bench.common.errors import UserError, explained
from fpad_bench.common.files import write_bytes
from fpad_bench.common.progress import note

Rows = dict[int, dict[str, str]]


class TrainingTable:
    """One row for each step. A resumed training keeps the rows from before its first step."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._rows: Rows = {}
        self._columns: dict[str, None] = {}
        self._last_step = self._last_row_at = 0
        self._has_ended = False

    def add(self, step: int, values: Mapping[str, float]) -> None:
        try:
            if not self._has_ended:
                self._add(step, values)
        except OSError as error:  # A full disk must not cost the training.
            self._has_ended = True
            note(f"Training goes on, but its log ends here: {explained(error)}")

    def _add(self, step: int, values: Mapping[str, float]) -> None:
        is_first = not self._rows
        if is_first and self._path.is_file():
            self._rows = {at: row for at, row in read_rows(self._path).items() if at < step}
        self._rows.setdefault(step, {}).update({n: f"{v:.5g}" for n, v in values.items()})
        if is_first or step < self._last_step or values.keys() - self._columns:
            self._write_all()
            return
        # Only the last row is written, so that a call in every step costs little.
        with self._path.open("r+b", buffering=0) as file:
            if step == self._last_step:
                file.truncate(self._last_row_at)
            self._last_step, self._last_row_at = step, file.seek(0, io.SEEK_END)
            if file.write(line := self._lines([step])) < len(line):
                file.truncate(self._last_row_at)
                raise OSError("The disk is full.")

    def _write_all(self) -> None:
        self._columns = {name: None for row in self._rows.values() for name in row}
        *earlier, self._last_step = sorted(self._rows)
        start = _csv([["step", *self._columns]]) + self._lines(earlier)
        self._last_row_at = len(start)
        write_bytes(self._path, start + self._lines([self._last_step]))

    def _lines(self, steps: Iterable[int]) -> bytes:
        return _csv([at, *(self._rows[at].get(name) for name in self._columns)] for at in steps)


def read_rows(path: Path) -> Rows:
    """Without the empty cells."""
    with path.open(encoding="utf-8", newline="") as file:
        return {
            int(row["step"]): {n: cell for n, cell in row.items() if cell and n != "step"}
            for row in csv.DictReader(file)
            if row.get("step", "").isdecimal()
        }


def as_numbers(step: Any, values: Mapping[str, Any]) -> tuple[int, dict[str, float]]:
    """From NumPy's and torch's numbers too."""
    try:
        return operator.index(step), {
            name: float(value.item() if hasattr(value, "item") else value)
            for name, value in values.items()
        }
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(
            f"`log` takes a whole step, then single numbers, as in log(10, loss=0.5): {error}"
        ) from error


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
