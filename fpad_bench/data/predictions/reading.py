"""Detection files, read as they are: JSON, THUMOS14 text, or a table.

A row with only its video, or an empty list in JSON, says that nothing was found in that video.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Raw, Struct
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_text
from fpad_bench.data import json_input
from fpad_bench.data.dialect import PLAIN, Dialect, per_second
from fpad_bench.data.records import Detections
from fpad_bench.data.tables.header import parse_sheet
from fpad_bench.data.tables.headings import role_of
from fpad_bench.data.tables.json_rows import json_sheet
from fpad_bench.data.tables.sheet import Sheet, refuse_workbook, sheet_of, single_column
from fpad_bench.data.tables.table import Table

_THUMOS14_COLUMNS = ("video", "start", "end", "label", "score")
Place = Callable[[int], str]


class _Segment(Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    start: float
    end: float


class _Detection(Struct, gc=False):
    segment: _Segment
    label: str | int
    score: float


class _Proposal(_Detection, kw_only=True, gc=False):
    label: str | int = ""


class _File(Struct):
    results: dict[str, Raw]


def read_predictions(
    path: str | Path,
    dialect: Dialect = PLAIN,
    rates_of: Callable[[list[str]], Sequence[float | None]] | None = None,
    labelled: bool = True,
) -> Detections:
    """Names are as the file writes them, as sorted text; nothing is matched to any truth.

    `rates_of` gives the videos' frame rates, for times in frames if the dialect has no rate.
    Unless `labelled`, the rows are proposals: they need no label, and each gets "".
    """
    path = Path(path)
    refuse_workbook(path)
    text = read_text(path, json_input.MAX_TEXT_BYTES)
    is_json = json_input.is_json(path, text)
    unit: str | None = dialect.time_unit
    if is_json and not dialect.columns and (plain := _plain_json(path, text, labelled)):
        found, place = plain
    else:
        sheet = _json_sheet(path, text) if is_json else _text_sheet(path, text, dialect)
        table = Table(sheet, dialect, predictions=True)
        found = _from_table(table, labelled)
        place, unit = table.sheet.place, table.time_unit
    finite = np.isfinite(found.start) & np.isfinite(found.end) & np.isfinite(found.score)
    faulty = np.flatnonzero(~finite | (found.end < found.start))
    if len(faulty):
        row = int(faulty[0])
        fault = (
            "is reversed: it ends before it starts. Give its start, then its end"
            if finite[row]
            else "holds NaN or an infinite value. Give finite numbers"
        )
        others = f" ({len(faulty):,} detections are faulty.)" if len(faulty) > 1 else ""
        raise UserError(
            f"{place(row)}: the detection from {found.start[row]:g} to {found.end[row]:g} "
            f"with score {found.score[row]:g} {fault}.{others}"
        )
    if unit is None or unit == "seconds":
        return found
    scales = np.ones(len(found.video_names))
    rates = rates_of(found.video_names) if rates_of else [None] * len(scales)
    for code in np.unique(found.video).tolist():
        video = f"{path}, video {found.video_names[code]}"
        scales[code] = per_second(unit, dialect.fps or rates[code], video)
    return replace(
        found, start=found.start / scales[found.video], end=found.end / scales[found.video]
    )


def _numbered(values: Sequence[str | int]) -> tuple[list[str], NDArray[np.int64]]:
    texts = {value: str(value).strip() for value in set(values)}
    names = sorted(set(texts.values()))
    numbers = {name: number for number, name in enumerate(names)}
    codes = {value: numbers[text] for value, text in texts.items()}
    return names, np.fromiter(map(codes.__getitem__, values), np.int64, len(values))


def _json_sheet(path: Path, text: str) -> Sheet:
    content = json_input.parse_rows(path, text)
    if isinstance(content, dict) and "database" in content:
        raise UserError(f'{path}: expected detections, but "database" marks a file of annotations.')
    return json_sheet(path, content)


def _text_sheet(path: Path, text: str, dialect: Dialect) -> Sheet:
    lines = [(number, line) for number, line in enumerate(single_column(text), 1) if line]
    if lines and not any(" " in line for _, line in lines):
        rows = [(number, {"video": line}) for number, line in lines if role_of(line) != "video"]
        return sheet_of(path, rows, ["video"])
    return parse_sheet(path, text, dialect, _THUMOS14_COLUMNS, numeric=("start", "end", "score"))


def _from_table(table: Table, labelled: bool) -> Detections:
    """Leaves only the rows of detections in the table."""
    # Without a header, videos above the first detection look like titles.
    above = () if table.sheet.has_header else (line.strip(" \t,;|") for line in table.sheet.titles)
    answered = [line for line in above if len(line.split()) == 1 and not line.startswith("#")]
    if set(map(role_of, filter(None, table.sheet.header))) <= {"video"}:
        answered += table.texts("video")
        table.keep(np.zeros(len(table), bool))
    else:
        table.require(*(role for role in _THUMOS14_COLUMNS if labelled or role != "label"))
    videos, alone = table.texts("video"), table.rows_of_a_video_alone()
    video_names, video = _numbered([*videos, *answered])
    video = video[: len(videos)]
    if alone.any():
        table.keep(~alone)
    label_names, label = _numbered(table.texts("label") if labelled else [""] * len(table))
    start, end = table.times()
    score = table.numbers("score")
    return Detections(video_names, label_names, video[~alone], label, start, end, score)


def _plain_json(path: Path, text: str, labelled: bool) -> tuple[Detections, Place] | None:
    """What the rows of ActivityNet's layout would give, quickly. None if there is any doubt.

    It takes a video at a time, so that millions of detections are never all objects at once.
    """
    wrapped = json_input.decode_quickly(text, _File)
    results = wrapped.results if wrapped else json_input.decode_quickly(text, dict[str, Raw])
    if results is None:
        return None
    keys, sizes = [], []
    starts, ends, scores, codes = array("d"), array("d"), array("d"), array("q")
    labels: defaultdict[str | int, int] = defaultdict(count().__next__)
    shape: Any = list[_Detection] if labelled else list[_Proposal]
    for key, content in results.items():
        if (rows := json_input.decode_quickly(content, shape)) is None:
            return None
        keys.append(key)
        sizes.append(len(rows))
        starts.fromlist([row.segment.start for row in rows])
        ends.fromlist([row.segment.end for row in rows])
        scores.fromlist([row.score for row in rows])
        codes.fromlist([labels[row.label] for row in rows])
    # A video that is listed twice would lose its first entry.
    if len(scores) != text.count('"segment"'):
        return None

    def place(row: int) -> str:
        entry = int(np.searchsorted(np.cumsum(sizes), row, "right"))
        return f"{path}, video {keys[entry]}, segment {row - sum(sizes[:entry]) + 1}"

    video_names, video = _numbered(keys)
    label_names, label = _numbered([each if labelled else "" for each in labels])
    columns = map(np.asarray, (starts, ends, scores))
    video, label = video.repeat(np.array(sizes, np.int64)), label[np.asarray(codes)]
    return Detections(video_names, label_names, video, label, *columns), place
