"""A table as Markdown, LaTeX, CSV and JSON. Names stay text in each."""

import re
import textwrap
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import msgspec
import pandas as pd

from fpad_bench.common.files import json_text
from fpad_bench.metrics.intervals import Estimate
from fpad_bench.report.tables import Marked, ReportTable, Rows, Score, is_numeric, one_line, shown

# Beyond this, digits depend on the machine.
_DECIMALS = 8
_ROWS_A_PAGE = 45
_MOST_COLUMNS_AT_HALF_WIDTH = 4
# In a compact table, the letters on a line of a heading and of a text.
_HEADING_WIDTH, _TEXT_WIDTH = 10, 26
_UNITS = re.compile(r"\bin (?:%|points\b)")
_LATEX = str.maketrans(
    {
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
        "†": r"$^\dagger$",
        "‡": r"$^\ddagger$",
        "§": r"$^\S$",
        "¶": r"$^\P$",
        "✓": r"$\surd$",
        "✗": r"$\times$",
    }
)


def markdown_text(words: str) -> str:
    return re.sub(r"[\\`*\[<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(words))


def markdown_grid(headings: Sequence[tuple[str, ...]], body: Sequence[Sequence[Any]]) -> str:
    names = [markdown_text(", ".join(filter(None, heading))) for heading in headings]
    frame = pd.DataFrame(_texts(body, markdown_text, "**{}**"), columns=names)
    sides = ["right" if is_numeric(column) else "left" for column in zip(*body, strict=True)]
    return frame.to_markdown(index=False, disable_numparse=True, colalign=sides)


def as_markdown(table: ReportTable) -> str:
    title, caption = markdown_text(table.title), markdown_text(table.cited_caption)
    return f"**{title}**\n\n{markdown_grid(*table.grid())}\n\n{caption}\n"


def as_latex(table: ReportTable) -> str:
    headings, body = table.grid()
    caption, height = _latex_text(f"{table.title}. {table.cited_caption}"), _ROWS_A_PAGE
    names = [tuple(map(_latex_text, one)) for one in headings]
    frame = pd.DataFrame(_texts(body, _latex_value, r"\textbf{{{}}}"))
    if table.compact:
        headings, body, marks, notes = _notes_apart(headings, body)
        names = [(_stacked(textwrap.wrap(one, _HEADING_WIDTH), "c", "b"),) for (one,) in headings]
        frame = pd.DataFrame([list(map(_compact_value, row)) for row in body])
        frame[headings.index(("method",)) if notes else 0] += marks
        caption, height = caption + notes, height // 2
    columns = pd.MultiIndex.from_tuples(names)
    frame.columns = columns if columns.nlevels > 1 else columns.get_level_values(0)
    sides = "".join("r" if is_numeric(column) else "l" for column in zip(*body, strict=True))
    environment = "table*" if len(headings) > _MOST_COLUMNS_AT_HALF_WIDTH else "table"
    label = re.sub(r"[^A-Za-z0-9]+", "-", table.name)
    lines = [r"% Needs \usepackage{booktabs}. With graphicx too, a wide table shrinks to fit."]
    for first in range(0, len(frame), height):
        tabular = frame[first : first + height].to_latex(
            index=False, escape=False, column_format=sides, multicolumn_format="c"
        )
        if first:
            lines.append(r"\clearpage")
        lines += [
            rf"\begin{{{environment}}}[tp]",
            rf"\caption{{{caption}}}",
            rf"\label{{tab:{label}{f'-from-{first + 1}' if first else ''}}}",
            r"\smallskip\centering\small\setlength{\tabcolsep}{4pt}\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            _with_group_rules(tabular, headings) + "}",
            rf"\end{{{environment}}}",
        ]
    return "\n".join(lines) + "\n"


def as_csv(table: ReportTable) -> str:
    def text(value: object) -> object:
        """A spreadsheet would run these as formulas."""
        return re.sub(r"^(?=\s*[-+=@])", "'", one_line(value)) if isinstance(value, str) else value

    rows = [{text(k): text(value) for k, value in row.items()} for row in _flat_rows(table)]
    return pd.DataFrame(rows, dtype=object).to_csv(index=False, lineterminator="\n")


def as_json(table: ReportTable) -> str:
    header = {"format": "fpad_bench/table", "format_version": 1}
    caption = _UNITS.sub("as fractions", table.cited_caption)
    return json_text(header | {"title": table.title, "caption": caption, "rows": _flat_rows(table)})


WRITERS = {"md": as_markdown, "tex": as_latex, "csv": as_csv, "json": as_json}


def table_files(table: ReportTable) -> dict[str, bytes]:
    return {f"tables/{table.name}.{kind}": write(table).encode() for kind, write in WRITERS.items()}


def _texts(
    body: Sequence[Sequence[Any]], escape: Callable[[str], str], bold: str
) -> list[list[str]]:
    def text(value: object) -> str:
        plain = escape(shown(value))
        return bold.format(plain) if isinstance(value, Marked) and value.bold else plain

    return [list(map(text, row)) for row in body]


def _latex_text(words: str) -> str:
    return re.sub(r"(?<=\w)\{-\}(?=\w)", "-", one_line(words).translate(_LATEX))


def _latex_value(words: str) -> str:
    """A standard deviation is set small and tight, to keep the table narrow."""
    return re.sub(r" \$\\pm\$ ([\d.]+)", r"{\\scriptsize\\,$\\pm$\1}", _latex_text(words))


def _compact_value(value: object) -> str:
    if not isinstance(value, Score | Estimate):
        return _stacked(textwrap.wrap(shown(value), _TEXT_WIDTH), "l", "t")
    score, _, interval = shown(value).partition(" [")
    lines = [_latex_value(score), rf"\scriptsize{_latex_text(f'[{interval}')}"]
    return _cell(lines, "r", "t") if interval else lines[0]


def _stacked(lines: Sequence[str], side: str, anchor: str) -> str:
    return _cell(list(map(_latex_text, lines)), side, anchor)


def _cell(lines: Sequence[str], side: str, anchor: str) -> str:
    text = r"\\".join(lines)
    return (
        rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        if lines[1:]
        else text
    )


def _notes_apart(
    headings: list[tuple[str, ...]], body: list[list[Any]]
) -> tuple[list[tuple[str, ...]], list[list[Any]], list[str], str]:
    """The grid without a last column of notes, each row's footnote mark, and the footnotes."""
    if headings[-1] != ("note",):
        return headings, body, [""] * len(body), ""
    notes = dict.fromkeys(row[-1] for row in body if row[-1])
    marks = {note: f"$^{{({number})}}$" for number, note in enumerate(notes, 1)}
    footnotes = "".join(f" {mark}{_latex_text(note)}." for note, mark in marks.items())
    kept = [row[:-1] for row in body]
    return headings[:-1], kept, [marks.get(row[-1], "") for row in body], footnotes


def _with_group_rules(tabular: str, headings: Sequence[tuple[str, ...]]) -> str:
    """A short rule under each heading that has others below it."""
    lines = tabular.splitlines()
    header = lines.index(r"\toprule") + 1
    for level in range(len(headings[0]) - 1):
        tops = [heading[: level + 1] for heading in headings]
        for top, members in groupby(enumerate(tops, 1), lambda member: member[1]):
            places = [place for place, _ in members]
            if top[-1]:
                lines[header + level] += rf" \cmidrule(lr){{{places[0]}-{places[-1]}}}"
    return "\n".join(lines)


def _flat_rows(table: ReportTable) -> Rows:
    """A column for each number of a score."""
    rows = []
    for row in table.rows:
        flat = {}
        for column, given in row.items():
            held = given.score if isinstance(given, Marked) else given
            is_score = isinstance(held, Score | Estimate)
            for part, value in (msgspec.to_builtins(held) if is_score else {"value": held}).items():
                name = column if part == "value" else f"{column} {part}"
                flat[name] = (
                    round(float(value), _DECIMALS) + 0.0 if isinstance(value, float) else value
                )
        rows.append(flat)
    return rows
