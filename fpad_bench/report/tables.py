"""A table, and its four formats. Scores are percentages for people and fractions for programs."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fpad_bench.common.files import json_text
from fpad_bench.metrics.intervals import Estimate

# Beyond this, digits depend on the machine.
_DECIMALS = 8
_ROWS_A_PAGE = 55
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`-"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
    "−": "$-$",
}


class Score(msgspec.Struct, frozen=True, omit_defaults=True):
    """A fraction. `sd` is the sample standard deviation, absent for a single value."""

    value: float
    sd: float | None = None

    @classmethod
    def of(cls, values: Iterable[float]) -> "Score":
        array = np.fromiter(values, float)
        return cls(float(array.mean()), float(array.std(ddof=1)) if len(array) > 1 else None)


class Table(NamedTuple):
    """`name` is its path in the report, without a suffix. Rows may leave columns out."""

    name: str
    title: str
    caption: str
    rows: list[dict[str, Any]]

    @property
    def columns(self) -> list[str]:
        return _columns(self.rows)

    def is_numeric(self, column: str) -> bool:
        return not any(isinstance(row.get(column), str) for row in self.rows)

    def lines(self) -> list[list[str]]:
        columns = self.columns
        return [columns, *([shown(row.get(column)) for column in columns] for row in self.rows)]

    def files(self) -> dict[str, bytes]:
        writers = {"md": _markdown, "tex": _latex, "csv": _csv, "json": _json}
        return {f"tables/{self.name}.{k}": write(self).encode() for k, write in writers.items()}


def shown(cell: object) -> str:
    if isinstance(cell, Estimate):
        return f"{percent(cell.value)} [{percent(cell.low)}, {percent(cell.high)}]"
    if isinstance(cell, Score):
        return percent(cell.value) + ("" if cell.sd is None else f" ± {percent(cell.sd)}")
    if isinstance(cell, float):
        return f"{cell:.3g}"
    return "" if cell is None else one_line(str(cell))


def percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}".replace("-", "−")


def one_line(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)


def _columns(rows: Sequence[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def _markdown(table: Table) -> str:
    def text(words: str) -> str:
        return re.sub(r"[\\`*\[<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(words))

    header, *body = ([text(cell) for cell in line] for line in table.lines())
    rule = ["--:" if table.is_numeric(column) else "---" for column in table.columns]
    lines = "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *body))
    return f"**{text(table.title)}**\n\n{lines}\n{text(table.caption)}\n"


def _latex(table: Table) -> str:
    def text(words: str) -> str:
        escaped = one_line(words).translate(str.maketrans(_LATEX))
        return re.sub(r"(?<=\w)\{-\}(?=\w)", "-", escaped)

    header, *body = (" & ".join(map(text, line)) + r" \\" for line in table.lines())
    alignment = "".join("r" if table.is_numeric(column) else "l" for column in table.columns)
    lines = [r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit."]
    for first in range(0, len(body), _ROWS_A_PAGE):
        lines += [
            r"\clearpage" * bool(first) + r"\begin{table}",
            rf"\caption{{{text(table.title)}. {text(table.caption)}}}",
            r"\centering\scriptsize\setlength{\tabcolsep}{3pt}\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(
                r"\toprule",
                header,
                r"\midrule",
                *body[first : first + _ROWS_A_PAGE],
                r"\bottomrule",
            ),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _flat_rows(table: Table) -> list[dict[str, Any]]:
    """A column for each number of a score."""
    rows = []
    for row in table.rows:
        flat = {}
        for column, cell in row.items():
            parts = (
                msgspec.to_builtins(cell) if isinstance(cell, Score | Estimate) else {"value": cell}
            )
            for part, value in parts.items():
                name = column if part == "value" else f"{column} {part}"
                flat[name] = (
                    round(float(value), _DECIMALS) + 0.0 if isinstance(value, float) else value
                )
        rows.append(flat)
    return rows


def _csv(table: Table) -> str:
    def text(cell: object) -> object:
        """A spreadsheet would run these as formulas."""
        return re.sub(r"^(?=\s*[-+=@])", "'", one_line(cell)) if isinstance(cell, str) else cell

    rows, file = _flat_rows(table), io.StringIO()
    columns = _columns(rows)
    lines: list[list[Any]] = [columns, *([row.get(column) for column in columns] for row in rows)]
    csv.writer(file, lineterminator="\n").writerows(map(text, line) for line in lines)
    return file.getvalue()


def _json(table: Table) -> str:
    header = {"format": "fpad_bench/table", "format_version": 1}
    return json_text(
        header | {"title": table.title, "caption": table.caption, "rows": _flat_rows(table)}
    )
