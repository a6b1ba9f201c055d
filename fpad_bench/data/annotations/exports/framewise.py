"""A file a video, in which every frame has a label: GTEA, 50Salads and Breakfast."""

import re
from itertools import groupby, pairwise
from pathlib import Path

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports.export import Export
from fpad_bench.data.tables.headings import role_of
from fpad_bench.data.tables.sheet import sheet_of, single_column, split_lines

#: What these data sets call the frames without an action.
BACKGROUND = frozenset({"background", "sil"})
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})\s+(\S+)")
#: A line, the first frame from 0, the frame after the last, and the label.
Runs = list[tuple[int, int, int, str]]


def from_text(path: Path, text: str) -> Export | None:
    runs = _of_ranges(path, text) or _of_labels(path, single_column(text))
    if not runs:
        return None
    header = ("video", "start", "end", "label", "video duration (frames)")
    rows = (
        (line, dict(zip(header, (path.stem, *run, runs[-1][2]), strict=True)))
        for line, *run in runs
    )
    sheet = sheet_of(path, rows, header)
    return Export(sheet, {"duration": header[-1]}, "frames", class_list="mapping.txt")


def _of_ranges(path: Path, text: str) -> Runs:
    """Breakfast's `4-7 take`: frames count from 1, and both ends belong to the range."""
    if not _RANGE.fullmatch(split_lines(text.lstrip()[:200])[0].strip()):
        return []
    lines = [(n, line.strip()) for n, line in enumerate(split_lines(text), 1) if line.strip()]
    runs: Runs = []
    for number, line in lines:
        found = _RANGE.fullmatch(line)
        if not found or int(found[1]) != (runs[-1][2] if runs else 0) + 1:
            raise UserError(
                f"{path}, line {number:,}: ranges such as `4-7 take` are read as frames that count "
                "from 1 and follow each other without a gap. For any other ranges, write a table "
                "with the header video, range, label."
            )
        runs.append((number, int(found[1]) - 1, int(found[2]), found[3]))
    return runs


def _of_labels(path: Path, lines: list[str]) -> Runs:
    """A label a line. Lines repeat, as those of a list of classes or videos never do."""
    filled = [at for at, line in enumerate(lines) if line]
    repeats = sum(lines[one] == lines[other] for one, other in pairwise(filled))
    if 3 * repeats < len(filled) or not repeats:
        return []
    first = filled[1] if role_of(lines[filled[0]]) == "label" else filled[0]
    runs: Runs = []
    for label, run in groupby(lines[first : filled[-1] + 1]):
        start = runs[-1][2] if runs else 0
        runs.append((first + start + 1, start, start + len(list(run)), label))
    for line, start, end, label in runs:
        if not label or (" " in label and (start, end) == (0, 1)):
            raise UserError(
                f"{path}, line {line:,}: each line is read as the label of one frame, but this one "
                f"{'looks like a title' if label else 'is empty'}. Delete it, or write background."
            )
    return runs
