"""JSON of any usual shape as rows: a row for each segment, with the fields of its video."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data.tables.headings import candidates, role_of
from fpad_bench.data.tables.sheet import Sheet, sheet_of

#: The fields that hold all videos, or all segments, of a file.
_CONTENTS = ("database", "results")
_LISTS = ("annotations", "actions", "segments", "events", "detections", "predictions", "videos")
_OF_A_SEGMENT = {"start", "end", "range", "label", "score"}
Fields = dict[str, Any]
Rows = Iterator[tuple[str, Fields]]


def json_sheet(path: Path, content: Any) -> Sheet:
    """Of a list of rows, or of videos by their ids. A video without segments has a row too."""
    if isinstance(content, dict):
        content = next((content[name] for name in _CONTENTS if name in content), content)
    if isinstance(content, dict) and not _is_by_video(content):
        rows = _rows(path, "its top level", content, {})
    elif isinstance(content, dict):
        rows = (row for name, entry in content.items() for row in _of_video(path, name, entry))
    elif isinstance(content, list):
        rows = _of_list(path, "entry", content, {}, "")
    else:
        raise UserError(f"{path}: holds a single value, and no list of segments.")
    return sheet_of(path, rows, ())


def _is_by_video(content: Fields) -> bool:
    is_list = any(isinstance(content.get(name), list) for name in _LISTS)
    return not is_list and all(isinstance(entry, dict | list) for entry in content.values())


def _of_video(path: Path, name: str, entry: Fields | list[Any]) -> Rows:
    fields = entry if isinstance(entry, dict) else {"segments": entry}
    return _rows(path, f"video {name}", fields | {"video": name}, {}, is_video=True)


def _of_list(path: Path, place: str, items: list[Any], outer: Fields, field: str) -> Rows:
    for number, item in enumerate(items, 1):
        # PointTAD and its kin give the class, start and end without names.
        names = ("label", "start", "end") if field == "actions" else ("start", "end")
        if isinstance(item, list) and len(item) == len(names):
            item = dict(zip(names, item, strict=True))
        if not isinstance(item, dict):
            raise UserError(
                f"{path}, {place} {number:,}: expected named fields, such as "
                f'{{"start": 1.5, "end": 4, "label": "jump"}}, and not {str(item)[:40]}.'
            )
        yield from _rows(path, f"{place} {number:,}", item, outer)


def _rows(path: Path, place: str, fields: Fields, outer: Fields, is_video: bool = False) -> Rows:
    """`outer` are the fields of what holds this, which count where it has none of that role."""
    own: Fields = {}
    for name, value in fields.items():
        if isinstance(value, list) and len(value) == 2 and role_of(name) == "range":
            is_pair = not any(isinstance(each, dict | list) for each in value)
            own |= {"start": str(value[0]), "end": str(value[1])} if is_pair else {name: value}
        else:
            is_numbered = name in _LISTS and isinstance(value, dict)
            own[name] = list(value.values()) if is_numbered else value
    roles = set(map(role_of, own)) - {None}
    row = {name: value for name, value in outer.items() if role_of(name) not in roles} | own
    # A row with times is a segment, unless it holds things that have times themselves.
    inner = {n: v for n, v in own.items() if is_video or "start" not in roles or _has_times(v)}
    lists = _lists_of_segments(path, place, inner)
    if not lists:
        yield place, row
        return
    shared = {
        "video duration" if role_of(name) == "duration" and "video" not in name else name: value
        for name, value in row.items()
        if not isinstance(value, dict | list)
    }
    if own[lists[0]]:
        yield from _of_list(path, f"{place}, segment", own[lists[0]], shared, lists[0])
    elif "video" in candidates(list(shared)):
        yield place, {name: v for name, v in shared.items() if role_of(name) not in _OF_A_SEGMENT}


def _has_times(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and any(role_of(name) in ("start", "range") for name in first)


def _lists_of_segments(path: Path, place: str, fields: Fields) -> list[str]:
    lists = [name for name, value in fields.items() if isinstance(value, list)]
    filled = [name for name in lists if fields[name] and isinstance(fields[name][0], dict | list)]
    if named := [name for name in filled if name in _LISTS]:
        filled = named
    if len(filled) > 1:
        raise UserError(
            f"{path}, {place}: {examples(filled)} could each hold the segments. Keep one of them."
        )
    return filled or [name for name in lists if not fields[name]]
