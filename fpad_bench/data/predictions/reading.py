"""Detection files, read as they are: ActivityNet JSON, THUMOS14 text, or a table."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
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
from fpad_bench.data.tables.sheet import refuse_workbook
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


class _File(Struct):
    results: dict[str, Raw]


def read_predictions(
    path: str | Path,
    dialect: Dialect = PLAIN,
    rates_of: Callable[[list[str]], Sequence[float | None]] | None = None,
) -> Detections:
    """Names are as the file writes them, as sorted text; nothing is matched to any truth.

    `rates_of` gives the videos' frame rates, for times in frames if the dialect has no rate.
    """
    path = Path(path)
    refuse_workbook(path)
    text = read_text(path, json_input.MAX_TEXT_BYTES)
    unit: str
    if json_input.is_json(path, text):
        (found, place), unit = _from_json(path, text), dialect.time_unit or "seconds"
    else:
        sheet = parse_sheet(
            path, text, dialect, _THUMOS14_COLUMNS, numeric=("start", "end", "score")
        )
        table = Table(sheet, dialect, predictions=True)
        found, place, unit = _from_table(table), table.sheet.place, table.time_unit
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
    if unit == "seconds":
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


def _from_table(table: Table) -> Detections:
    table.require(*_THUMOS14_COLUMNS)
    video_names, video = _numbered(table.texts("video"))
    label_names, label = _numbered(table.texts("label"))
    start, end = table.times()
    return Detections(video_names, label_names, video, label, start, end, table.numbers("score"))


def _from_json(path: Path, text: str) -> tuple[Detections, Place]:
    keys, sizes = [], []
    starts, ends, scores, codes = array("d"), array("d"), array("d"), array("q")
    labels: defaultdict[str | int, int] = defaultdict(count().__next__)
    for key, rows in _results(path, text):
        keys.append(key)
        sizes.append(len(rows))
        starts.fromlist([row.segment.start for row in rows])
        ends.fromlist([row.segment.end for row in rows])
        scores.fromlist([row.score for row in rows])
        codes.fromlist([labels[row.label] for row in rows])

    def place(row: int) -> str:
        entry = int(np.searchsorted(np.cumsum(sizes), row, "right"))
        return f"{path}, video {keys[entry]}, detection {row - sum(sizes[:entry]) + 1}"

    video_names, video = _numbered(keys)
    label_names, label = _numbered(list(labels))
    columns = map(np.asarray, (starts, ends, scores))
    video, label = video.repeat(np.array(sizes, np.int64)), label[np.asarray(codes)]
    return Detections(video_names, label_names, video, label, *columns), place


def _results(path: Path, text: str) -> Iterator[tuple[str, list[_Detection]]]:
    """A video at a time, so that millions of detections are never all Python objects at once."""
    plain = json_input.decode_quickly(text, _File)
    for name, content in (plain.results if plain else _parsed_results(path, text)).items():
        rows = json_input.decode_quickly(content, list[_Detection]) if plain else None
        if rows is None:
            content = json_input.parse(path, bytes(content).decode()) if plain else content
            rows = json_input.convert(f"{path}, video {name}", content, list[_Detection])
        yield name, rows


def _parsed_results(path: Path, text: str) -> dict[str, Any]:
    content = json_input.parse(path, text)
    if isinstance(content, dict):
        content = content.get("results", content)
    if content == []:
        return {}
    if not isinstance(content, dict) or "database" in content:
        raise UserError(
            f'{path}: expected detections, as {{"results": {{VIDEO: [{{"segment": [START, END], '
            '"label": LABEL, "score": SCORE}]}}.'
        )
    return content
