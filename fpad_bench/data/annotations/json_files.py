"""ActivityNet's JSON and its descendants: ActionFormer, OpenTAD, AFSD, BSN and mmaction2."""

import math
from pathlib import Path

from msgspec import Struct

from fpad_bench.common.errors import UserError
from fpad_bench.data import json_input
from fpad_bench.data.names import canonical_id
from fpad_bench.data.records import Instance, Video


class _Annotation(Struct, gc=False):
    segment: tuple[float, float]
    label: str | int


class _Entry(Struct, gc=False):
    annotations: list[_Annotation] | None = None
    subset: str | None = None
    duration: float | None = None
    duration_second: float | None = None
    fps: float | None = None


class _File(Struct):
    database: dict[str, _Entry]


def parse_json(path: Path, text: str) -> list[Video]:
    entries = _entries(path, text)
    if entries and all(entry.annotations is None for entry in entries.values()):
        raise UserError(f'{path}: no video has "annotations". Is this an annotation file?')
    return [_video(path, name, entry) for name, entry in entries.items()]


def _entries(path: Path, text: str) -> dict[str, _Entry]:
    if wrapped := json_input.decode_quickly(text, _File):
        return wrapped.database
    bare = json_input.decode_quickly(text, dict[str, _Entry])
    if bare is not None and "database" not in bare:
        return bare
    content = json_input.parse(path, text)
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
    )


def positive(value: float | None) -> float | None:
    """Files write an unknown duration or frame rate as 0, -1 or NaN."""
    return value if value is not None and 0 < value < math.inf else None
