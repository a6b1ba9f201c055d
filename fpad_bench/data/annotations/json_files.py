"""ActivityNet's JSON and its kin: ActionFormer, OpenTAD, AFSD, BSN, mmaction2 and PointTAD."""

import math
from pathlib import Path
from typing import Any

from msgspec import Struct

from fpad_bench.common.errors import UserError
from fpad_bench.data import json_input
from fpad_bench.data.annotations.exports import json_export
from fpad_bench.data.annotations.parsed import Parsed, positive
from fpad_bench.data.annotations.table_files import parse_export
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.names import canonical_id
from fpad_bench.data.records import Instance, Video


class _Annotation(Struct, gc=False):
    segment: tuple[float, float]
    label: str | int


class _Entry(Struct, gc=False):
    annotations: list[_Annotation] | None = None
    #: Without `annotations`: triples of class, start and end.
    actions: Any = None
    #: Or, as the shipped files have it: the start and end of each instance, by class.
    segments_by_class: dict[str, list[tuple[float, float]]] | None = None
    subset: str | None = None
    duration: float | None = None
    duration_second: float | None = None
    fps: float | None = None
    duration_frame: float | None = None
    feature_frame: float | None = None


class _File(Struct):
    database: dict[str, _Entry]


def parse_json(path: Path, text: str, dialect: Dialect) -> Parsed:
    entries = _plain_entries(text)
    if entries is None:
        content = json_input.parse(path, text)
        if export := json_export(path, content, dialect):
            return parse_export(export, dialect)
        entries = _checked_entries(path, content)
    for entry in entries.values():
        if classes := entry.segments_by_class:
            entry.annotations = [_Annotation(s, name) for name in classes for s in classes[name]]
    class_list = None
    if entries and all(entry.annotations is None for entry in entries.values()):
        if all(entry.actions is None for entry in entries.values()):
            raise UserError(f'{path}: no video has "annotations". Is this an annotation file?')
        class_list = "class_list.txt"
        for name, entry in entries.items():
            shape = list[tuple[str | int, float, float]]
            triples = json_input.convert(f"{path}, video {name}", entry.actions or [], shape)
            entry.annotations = [_Annotation((start, end), label) for label, start, end in triples]
    videos = [_video(path, name, entry) for name, entry in entries.items()]
    return Parsed(videos, dialect.time_unit or "seconds", class_list=class_list)


def _plain_entries(text: str) -> dict[str, _Entry] | None:
    if wrapped := json_input.decode_quickly(text, _File):
        return wrapped.database
    bare = json_input.decode_quickly(text, dict[str, _Entry])
    return None if bare is None or bare.keys() & {"database", "metadata"} else bare


def _checked_entries(path: Path, content: Any) -> dict[str, _Entry]:
    if isinstance(content, dict):
        content = content.get("database", content)
    if not isinstance(content, dict) or "results" in content:
        raise UserError(
            f'{path}: expected annotations, as {{"database": {{VIDEO: {{"annotations": '
            '[{"segment": [START, END], "label": LABEL}]}}}.'
        )
    return {
        name: json_input.convert(f"{path}, video {name}", entry, _Entry)
        for name, entry in content.items()
    }


def _video(path: Path, name: str, entry: _Entry) -> Video:
    instances = tuple(Instance(*each.segment, str(each.label)) for each in entry.annotations or ())
    for number, (start, end, label) in enumerate(instances, 1):
        if not (math.isfinite(start + end) and label.strip()):
            raise UserError(
                f"{path}, video {name}, annotation {number}: needs a label and finite times, "
                f"not {label!r} from {start} to {end}."
            )
    return Video(
        canonical_id(name),
        (entry.subset or "").strip().lower() or None,
        positive(entry.duration or entry.duration_second),
        instances,
        positive(entry.fps),
        positive((entry.feature_frame or 0) / (entry.duration_frame or math.inf)),
    )
