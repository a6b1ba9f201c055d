"""The one way from rows to videos and their instances, whatever layout the rows came from."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import structs

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports import Export
from fpad_bench.data.annotations.parsed import Parsed, positive
from fpad_bench.data.dialect import FILE_NAME, Dialect
from fpad_bench.data.names import canonical_id, subset_role
from fpad_bench.data.records import Instance, Video
from fpad_bench.data.tables.headings import candidates, find_column, role_of, word_of
from fpad_bench.data.tables.sheet import Sheet
from fpad_bench.data.tables.table import MISSING, Floats, Table
from fpad_bench.metrics.segments import tiou

_OF_AN_INSTANCE = {"start", "end", "length", "range", "label"}
_OF_A_VIDEO = {"subset", "duration", "fps", "feature_frames"}


def parse_export(export: Export, dialect: Dialect) -> Parsed:
    """The user's columns outrank those that the export is known to have."""
    own = {r: name for r, name in dialect.columns.items() if r != "label" or export.tier is None}
    columns, unit = export.columns | own, export.unit or dialect.time_unit
    parsed = parse_table(export.sheet, structs.replace(dialect, columns=columns, time_unit=unit))
    parsed.left_out.update(export.left_out)
    parsed.class_list, parsed.tier = export.class_list or parsed.class_list, export.tier
    return parsed


def _dialect_for_videos(sheet: Sheet, dialect: Dialect) -> Dialect | None:
    """If the rows are about whole videos: the dialect, without what it says about instances."""
    header, roles = sheet.header, set(candidates(sheet.header))
    by_heading = {
        role: name
        for role, name in dialect.columns.items()
        if not str(name).isdecimal() and find_column(header, name) is not None
    }
    roles |= set(by_heading)
    if roles & (_OF_AN_INSTANCE - {"range"}) or "video" not in roles or not roles & _OF_A_VIDEO:
        return None
    start = find_column(header, dialect.columns.get("start") or dialect.columns.get("range") or "")
    if start is not None and role_of(header[start]) not in ("video", *_OF_A_VIDEO):
        return None
    facts = structs.replace(dialect, columns=by_heading)
    # Several different rows for one video are instances, under headings that are not known.
    rows = sheet.cells.drop_duplicates()
    named = [at for at, heading in enumerate(header) if role_of(heading)]
    is_repeated = rows.duplicated(named or None).any() and len(header) - len(named) > 1
    return None if is_repeated else facts


def parse_table(sheet: Sheet, dialect: Dialect, label: str | None = None) -> Parsed:
    """`label` is that of every row, if the table has no such column."""
    about_videos = _dialect_for_videos(sheet, dialect)
    table = Table(sheet, about_videos or dialect)
    if "score" in table.columns and "subset" not in table.columns and not table.given:
        raise UserError(
            f"{table.path}: has scores, like a prediction file. If it is the truth, remove them."
        )
    label = None if "label" in table.columns or dialect.columns.get("label") == FILE_NAME else label
    if not about_videos:
        table.require("video", "start", "end", *(() if label else ("label",)))
    ids = [canonical_id(name) for name in table.texts("video")]
    instances: dict[str, list[Instance]] = {video_id: [] for video_id in ids}
    fps, frames = table.numbers("fps", optional=True), np.full(len(table), np.nan)
    if "feature_frames" in table.columns or (about_videos and "fps" in table.columns):
        frames = table.numbers("frames", optional=True)
    durations, duration_unit = (
        table.numbers("duration", optional=True),
        table.stated_unit("duration"),
    )
    if about_videos and "duration" not in table.columns:
        durations = frames / np.where(fps > 0, fps, np.nan)
    if not about_videos:
        starts, ends = table.times(optional=True)
        is_stated = "duration" in table.given or "video" in word_of(table.heading("duration"))
        if not is_stated and _are_lengths(durations, starts, ends):
            durations[:] = np.nan
        labels = [label] * len(table) if label else table.texts("label", optional=True)
        for row, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            if math.isfinite(start + end) and labels[row]:
                instances[ids[row]].append(Instance(start, end, labels[row]))
            elif labels[row].casefold() not in MISSING or not np.isnan([start, end]).all():
                raise UserError(
                    f"{table.sheet.place(row)}: needs a label, and finite numbers as start and "
                    "end. Complete the row, or delete it."
                )
        if "annotator" in table.columns:
            _refuse_double_coding(table, ids, labels, starts, ends)

    subsets = [name.lower() or None for name in table.texts("subset", optional=True)]
    subset = _per_video(table, ids, "subset", subsets)
    spans = table.numbers("feature_frames", optional=True) / np.where(frames > 0, frames, np.nan)
    duration, rate, span = (
        _per_video(table, ids, role, list(map(positive, values.tolist())))
        for role, values in (("duration", durations), ("fps", fps), ("featureFrame", spans))
    )
    videos = [
        Video(
            name, subset.get(name), duration.get(name), tuple(found), rate.get(name), span.get(name)
        )
        for name, found in instances.items()
    ]
    if about_videos:
        return Parsed(videos, "seconds", duration_unit or "seconds", roles=table.given)
    parsed = Parsed(videos, table.time_unit, duration_unit, roles=table.given)
    parsed.left_out["row of totals"] = table.total_rows
    # EPIC-Kitchens names the ids of `verb_class` in EPIC_100_verb_classes.csv.
    stem = re.sub(r"\W", "?", table.heading("label"))
    parsed.class_list = f"*{stem}es.*" if "label" in table.given else "class_list.txt"
    return parsed


def _refuse_double_coding(
    table: Table, ids: list[str], labels: list[str], starts: Floats, ends: Floats
) -> None:
    """One detection can match only one of two people's copies of an instance."""
    people = table.texts("annotator", optional=True)
    rows = sorted(zip(ids, labels, starts, ends, people, strict=True))
    for (video, label, start, end, person), other in pairwise(rows):
        is_copy = other[:2] == (video, label) and tiou(start, end, *other[2:4]) > 0.5
        if is_copy and person != other[4]:
            raise UserError(
                f"{table.path}: {person!r} and {other[4]!r} both mark {label} at {start:g} in "
                f"{video}. Keep one person's rows for each video or, if both are instances, "
                f"remove the column {table.heading('annotator')!r}."
            )


def _are_lengths(durations: Floats, starts: Floats, ends: Floats) -> bool:
    """Whether a duration column gives the length of each instance, and not of its video."""
    # An instance that starts at 0 tells nothing: it may well last for the whole video.
    telling = np.isfinite(durations + ends) & (starts != 0) & (ends > starts)
    stated, lengths = durations[telling], (ends - starts)[telling]
    # Lengths may be rounded, or count both the first and the last frame.
    near = abs(stated - lengths) <= np.clip(starts[telling] / 2, 0.011, 1.011)
    if near.sum() > len(near) / 2 or len(set(lengths)) < 3:
        return bool(near.sum() > len(near) / 2)
    ratio = np.median(stated / lengths)
    in_other_unit = np.isclose(stated, ratio * lengths, 0.02).mean() > 0.9
    # A video's own duration can be a fixed multiple of its instance's, but it holds the instance.
    is_plausible = 1 < ratio < 20 and (ends[telling] <= stated).all()
    return bool(in_other_unit and ratio > 0 and not is_plausible)


def _per_video(table: Table, ids: list[str], column: str, values: Sequence[Any]) -> dict[str, Any]:
    """One value a video, from any of its rows; rows that disagree are refused."""
    found: dict[str, Any] = {}
    for row, (video_id, value) in enumerate(zip(ids, values, strict=True)):
        if value is None or (first := found.setdefault(video_id, value)) == value:
            continue
        if column != "subset" or subset_role(first) != subset_role(value):
            raise UserError(
                f"{table.sheet.place(row)}: the {column} of video {video_id} is {value} here and "
                f"{first} above. The {column} belongs to the whole video: give it one."
            )
    return found
