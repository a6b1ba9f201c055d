"""Ego4D's moments, as in moments_train.json. Each clip is a video here, as in its benchmark."""

from collections import Counter
from pathlib import Path
from typing import Any

from msgspec import Struct

from fpad_bench.data import json_input
from fpad_bench.data.annotations.exports.export import Export
from fpad_bench.data.tables.sheet import Record, sheet_of
from fpad_bench.data.tally import Reason


class _Moment(Struct):
    start_time: float
    end_time: float
    label: str
    primary: bool = True


class _Annotation(Struct):
    labels: list[_Moment] = []


class _Clip(Struct):
    clip_uid: str
    video_start_sec: float
    video_end_sec: float
    annotations: list[_Annotation] = []


class _Video(Struct):
    clips: list[_Clip]
    split: str = ""


def from_document(path: Path, content: dict[str, Any]) -> Export | None:
    """Only primary moments count, and those of all annotators, as in Ego4D's own baseline."""
    videos = content.get("videos")
    if not (isinstance(videos, list) and any(isinstance(v, dict) and "clips" in v for v in videos)):
        return None
    rows: list[tuple[str, Record]] = []
    left_out: Counter[Reason] = Counter()
    for video in json_input.convert(path, videos, list[_Video]):
        for clip in video.clips:
            place, length = f"clip {clip.clip_uid}", clip.video_end_sec - clip.video_start_sec
            facts = {"video": clip.clip_uid, "subset": video.split, "video duration": length}
            moments = [moment for each in clip.annotations for moment in each.labels]
            left_out["not primary"] += sum(not moment.primary for moment in moments)
            rows.append((place, facts))
            rows += [
                (
                    place,
                    facts | {"start_time": m.start_time, "end_time": m.end_time, "label": m.label},
                )
                for m in moments
                if m.primary
            ]
    sheet = sheet_of(path, rows, ("video", "start_time", "end_time", "label"))
    return Export(sheet, {}, "seconds", left_out=left_out)
