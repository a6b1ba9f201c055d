"""Tables of instances, tables of facts about videos, and text files that hold one class each."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.exports import KNOWN_HEADINGS, Export, elan, table_export
from fpad_bench.data.annotations.parsed import Parsed, positive
from fpad_bench.data.cards import CARDS
from fpad_bench.data.dialect import FILE_NAME, Dialect
from fpad_bench.data.names import SUBSET_ROLES, canonical_id, subset_role
from fpad_bench.data.records import Instance, Video
from fpad_bench.data.tables.header import NoTableError, parse_sheet
from fpad_bench.data.tables.table import MISSING, Floats, Table
from fpad_bench.metrics.segments import tiou

#: THUMOS14's name for the file of one class and subset.
CLASS_FILE = re.compile(r"(.+)_(?:val|test)\.txt", re.IGNORECASE)
_CLASS_AND_SUBSET = re.compile(r"(.+?)(?:_(train(?:ing)?|val(?:id|idation)?|test(?:ing)?))?", re.I)
_CLASS_FILE_COLUMNS = ["video", "start", "end"]
_INSTANCE_ROLES = ("start", "end", "label")


def parse_delimited(path: Path, text: str, dialect: Dialect) -> Parsed:
    try:
        sheet = parse_sheet(path, text, dialect, _CLASS_FILE_COLUMNS, KNOWN_HEADINGS)
    except NoTableError:
        if export := elan.without_header(path, text, dialect):
            return parse_export(export, dialect)
        raise
    if export := table_export(sheet, dialect):
        return parse_export(export, dialect)
    thumos_name = CLASS_FILE.fullmatch(path.name)
    if sheet.header == _CLASS_FILE_COLUMNS and not thumos_name:
        if path.suffix.lower() == ".txt" and subset_role(path.stem) not in SUBSET_ROLES:
            return _class_file(Table(sheet, structs.replace(dialect, columns={})))
        if not text.strip():
            raise NoTableError(f"{path}: is empty.")
    table = Table(sheet, dialect)
    label = thumos_name[1] if thumos_name and "label" not in table.columns else None
    one_class = bool(thumos_name) or dialect.columns.get("label") == FILE_NAME
    parsed = _parsed(table, label)._replace(one_class=one_class)
    if "label" in table.given:
        # EPIC-Kitchens names the ids of `verb_class` in EPIC_100_verb_classes.csv.
        stem = re.sub(r"\W", "?", table.heading("label"))
        return parsed._replace(class_list=f"*{stem}es.*")
    return parsed


def parse_export(export: Export, dialect: Dialect) -> Parsed:
    """The user's columns outrank those that the export is known to have."""
    own = {r: name for r, name in dialect.columns.items() if r != "label" or export.tier is None}
    known = structs.replace(dialect, columns=export.columns | own)
    table = Table(export.sheet, structs.replace(known, time_unit=export.unit or known.time_unit))
    return _parsed(table)._replace(class_list=export.class_list, tier=export.tier)


def _class_file(table: Table) -> Parsed:
    """As MultiTHUMOS has them. The subset may be in the name of the file, folder or video."""
    label, named = _CLASS_AND_SUBSET.fullmatch(table.path.stem).groups()  # type: ignore[union-attr]
    subset = subset_role(named or table.path.parent.name)
    parsed = _parsed(table, label)
    facts = CARDS["thumos14"].videos
    assert facts
    videos = [
        video._replace(subset=subset if subset in SUBSET_ROLES else facts.subset_of(video.id))
        for video in parsed.videos
    ]
    videos = [v.completed(facts) if facts.subset_of(v.id) else v for v in videos]
    return parsed._replace(videos=videos, one_class=True)


def _parsed(table: Table, label: str | None = None) -> Parsed:
    """`label` is that of every row, in a file without the column."""
    if "score" in table.columns and "subset" not in table.columns and not table.given:
        raise UserError(
            f"{table.path}: has scores, like a prediction file. If it is the truth, remove them."
        )
    about_videos = "video" in table.columns and table.columns.keys().isdisjoint(_INSTANCE_ROLES)
    table.require("video", *(() if about_videos else _INSTANCE_ROLES[: 2 if label else 3]))
    ids = [canonical_id(name) for name in table.texts("video")]
    instances: dict[str, list[Instance]] = {video_id: [] for video_id in ids}
    fps, frames = table.numbers("fps", optional=True), np.full(len(table), np.nan)
    if about_videos and table.columns.keys() & {"fps", "feature_frames"}:
        frames = table.numbers("frames", optional=True)
    durations, duration_unit = (
        table.numbers("duration", optional=True),
        table.stated_unit("duration"),
    )
    if about_videos and "duration" not in table.columns:
        durations = frames / np.where(fps > 0, fps, np.nan)
    if not about_videos:
        starts, ends = table.times(optional=True)
        if "duration" not in table.given and _are_lengths(durations, starts, ends):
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
    return Parsed(videos, table.time_unit, duration_unit, roles=table.given)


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
