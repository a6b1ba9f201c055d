"""Label Studio's JSON, JSON-MIN and CSV: time lines, audio-style regions and tracked boxes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from fpad_bench.common.errors import UserError, examples
from fpad_bench.data import json_input
from fpad_bench.data.annotations.exports.export import Export, Span, base_name, export_of
from fpad_bench.data.dialect import Dialect, TimeUnit, lines_to_write
from fpad_bench.data.names import VIDEO_SUFFIXES
from fpad_bench.data.tables.headings import find_column, role_of
from fpad_bench.data.tables.sheet import Sheet
from fpad_bench.data.tally import Reason

HEADINGS = ("annotation_id", "annotator")


class _Range(Struct):
    start: float
    end: float


class _Keyframe(Struct):
    frame: float
    enabled: bool = True


class _Value(Struct, rename={"frames": "framesCount"}):
    timelinelabels: list[str] = []
    ranges: list[_Range] = []
    labels: list[str] = []
    start: float | None = None
    end: float | None = None
    sequence: list[_Keyframe] = []
    frames: float | None = None
    duration: float | None = None


class _Result(Struct):
    value: _Value | None = None
    from_name: str = "label"


class _Annotation(Struct):
    result: list[_Result] = []
    was_cancelled: bool = False
    ground_truth: bool = False


class _Task(Struct):
    data: dict[str, Any]
    annotations: list[_Annotation] = []


def from_table(sheet: Sheet, dialect: Dialect) -> Export | None:
    if not set(HEADINGS) <= set(sheet.header):
        return None

    def decoded(line: int, cell: str) -> Any:
        return json_input.parse(f"{sheet.path}, line {line:,}", cell) if cell[:2] == "[{" else cell

    tasks = [(line, {k: decoded(line, v) for k, v in row.items()}) for line, row in sheet.records()]
    return from_tasks(sheet.path, tasks, dialect, "line")


def from_tasks(
    path: Path, tasks: Sequence[tuple[int, dict[str, Any]]], dialect: Dialect, counts: str
) -> Export | None:
    spans: dict[bool, list[Span]] = {True: [], False: []}
    videos: set[str] = set()
    left_out: Counter[Reason] = Counter()
    for number, content in tasks:
        place = f"{path}, {counts} {number:,}"
        task = json_input.convert(place, _in_full(content), _Task)
        kept = [each for each in task.annotations if each.result and not each.was_cancelled]
        kept = [each for each in kept if each.ground_truth] or kept
        for each in (each for each in task.annotations if each not in kept):
            regions = sum(len(list(_stretches(r.value))) for r in each.result if r.value)
            left_out["cancelled" if each.was_cancelled else "not the ground truth"] += regions
        if not kept:
            continue
        video = _video(place, task.data)
        if len(kept) > 1 or video in videos:
            raise UserError(
                f"{place}: {video} is annotated more than once. Keep one annotation a video, or "
                "mark one as the ground truth and export JSON."
            )
        videos.add(video)
        # A task's own "fps" is not the player's, unless the user says that it was set from it.
        named = [name for role, name in dialect.columns.items() if role in ("subset", "fps")]
        facts = {
            field: value
            for field, value in task.data.items()
            if role_of(field) == "subset" or any(find_column([field], one) == 0 for one in named)
        }
        for result in kept[0].result:
            value = result.value or _Value()
            timed = (
                {"rfps": value.frames / value.duration} if value.frames and value.duration else {}
            )
            for in_frames, start, end in _stretches(value):
                if in_frames and not (timed or dialect.fps or "fps" in dialect.columns):
                    raise UserError(
                        f"{place}: the times count frames, and the export does not give their "
                        "rate. Label Studio counts at the frameRate of its Video tag, which is 24 "
                        "by default whatever the video's own rate. Give it, such as:"
                        + lines_to_write({"fps": 24})
                    )
                labels = [(result.from_name, one) for one in value.timelinelabels or value.labels]
                spans[in_frames].append(Span(number, video, start, end, labels, facts | timed))
    if all(spans.values()):
        raise UserError(f"{path}: has regions both in frames and in seconds. Export one kind.")
    if not any(spans.values()) and not any("data" in content for _, content in tasks):
        return None
    unit: TimeUnit = "frames" if spans[True] else "seconds"
    return export_of(path, spans[True] or spans[False], dialect, unit, counts, (), left_out)


def _in_full(content: dict[str, Any]) -> dict[str, Any]:
    """JSON-MIN and CSV put the task's data and its lists of regions side by side."""
    if isinstance(content.get("data"), dict):
        return content
    result = [
        {"from_name": name, "value": region}
        for name, regions in content.items()
        if isinstance(regions, list)
        for region in regions
        if isinstance(region, dict) and region.keys() & {"timelinelabels", "labels"}
    ]
    return {"data": content, "annotations": [{"result": result}]}


def _video(place: str, data: dict[str, Any]) -> str:
    texts = {name: value for name, value in data.items() if isinstance(value, str)}
    found = [
        name for name, text in texts.items() if base_name(text).lower().endswith(VIDEO_SUFFIXES)
    ]
    found = [name for name in texts if name in ("video", "video_url")] or found
    if not found:
        raise UserError(f"{place}: no video's file among the fields {examples(data, 20)}.")
    location = texts[found[0]]
    # Label Studio puts a random prefix before the name of an uploaded file.
    is_upload = re.search(r"data/upload/|upload/\d+/", location)
    return re.sub(r"^[0-9a-f]+-", "", base_name(location)) if is_upload else base_name(location)


def _stretches(value: _Value) -> Iterator[tuple[bool, float, float | None]]:
    """Whether it counts frames, its start and its end, for each stretch of one region.

    Frames count from 1, and a stretch includes its last frame.
    """
    if value.start is not None:
        yield False, value.start, value.end
    for each in value.ranges:
        yield True, max(each.start - 1, 0), each.end
    start = None
    for keyframe in sorted(value.sequence, key=lambda keyframe: keyframe.frame):
        start = max(keyframe.frame - 1, 0) if start is None else start
        if not keyframe.enabled:
            yield True, start, keyframe.frame
            start = None
    if start is not None:
        yield True, start, value.frames
