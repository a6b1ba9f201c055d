"""Annotations in JSON. They become rows, but for a short cut through ActivityNet's plain layout."""

from pathlib import Path

from msgspec import Raw, Struct

from fpad_bench.common.errors import UserError
from fpad_bench.data import json_input
from fpad_bench.data.annotations.exports import Export, json_export
from fpad_bench.data.annotations.instances import parse_export
from fpad_bench.data.annotations.parsed import Parsed, positive
from fpad_bench.data.dialect import Dialect
from fpad_bench.data.names import canonical_id
from fpad_bench.data.records import Instance, Video
from fpad_bench.data.tables.json_rows import json_sheet


class _Annotation(Struct, gc=False):
    segment: tuple[float, float]
    label: str | int


class _Entry(Struct, gc=False, forbid_unknown_fields=True):
    """With any other field, which may have a meaning, the file takes the way through rows."""

    annotations: list[_Annotation] = []
    #: As the shipped files have it: the start and end of each instance, by class.
    segments_by_class: dict[str, list[tuple[float, float]]] = {}
    subset: str | None = None
    duration: float | None = None
    duration_second: float | None = None
    fps: float | None = None
    duration_frame: float | None = None
    feature_frame: float | None = None
    frame: Raw = Raw()
    resolution: Raw = Raw()
    url: Raw = Raw()


class _File(Struct):
    database: dict[str, _Entry]


def parse_json(path: Path, text: str, dialect: Dialect) -> Parsed:
    if not dialect.columns and (videos := _plain_videos(text)):
        return Parsed(videos, dialect.time_unit)
    content = json_input.parse_rows(path, text)
    if isinstance(content, dict) and "results" in content:
        raise UserError(f'{path}: expected annotations, but "results" marks a file of detections.')
    export = json_export(path, content, dialect)
    return parse_export(export or Export(json_sheet(path, content), {}), dialect)


def _plain_videos(text: str) -> list[Video] | None:
    """What the rows would give, without the time that pandas takes. None if there is any doubt."""
    wrapped = json_input.decode_quickly(text, _File)
    entries = wrapped.database if wrapped else json_input.decode_quickly(text, dict[str, _Entry])
    # A video that is listed twice would lose its first entry.
    if not entries or sum(len(e.annotations) for e in entries.values()) != text.count('"segment"'):
        return None
    videos = [_video(name, entry) for name, entry in entries.items()]
    labels = {instance.label for video in videos for instance in video.instances}
    return videos if labels and all(map(str.strip, labels)) else None


def _video(name: str, entry: _Entry) -> Video:
    instances = [Instance(*each.segment, str(each.label)) for each in entry.annotations]
    for label, segments in entry.segments_by_class.items():
        instances += [Instance(start, end, label) for start, end in segments]
    frames = positive(entry.duration_frame)
    return Video(
        canonical_id(name),
        (entry.subset or "").strip().lower() or None,
        positive(entry.duration or entry.duration_second),
        tuple(instances),
        positive(entry.fps),
        positive(frames and (entry.feature_frame or 0) / frames),
    )
