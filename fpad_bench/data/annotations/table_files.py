"""Tables of instances, tables of facts about videos, and THUMOS14's text file for each class."""

import math
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError
from fpad_bench.data.annotations.json_files import positive
from fpad_bench.data.names import canonical_id, subset_role
from fpad_bench.data.records import Instance, Video
from fpad_bench.data.tables import Table, parse_table

CLASS_FILE = re.compile(r"(.+)_(?:val|test)\.txt", re.IGNORECASE)
_INSTANCE_COLUMNS = ("start", "end", "label")


def parse_delimited(path: Path, text: str) -> list[Video]:
    class_file = CLASS_FILE.fullmatch(path.name)
    table = parse_table(path, text, ("video", "start", "end") if class_file else ())
    if class_file and "label" not in table.columns:
        table.columns["label"] = [class_file[1]] * len(table.lines)
    if "score" in table.columns and "subset" not in table.columns:
        raise UserError(
            f"{path}: has scores, like a prediction file. If it is the truth, remove that column."
        )
    about_videos = table.columns.keys().isdisjoint(_INSTANCE_COLUMNS)
    table.require("video", *(() if about_videos else _INSTANCE_COLUMNS))
    ids = [canonical_id(name) for name in table.texts("video")]

    instances: dict[str, list[Instance]] = {video_id: [] for video_id in ids}
    fps = table.numbers("fps", optional=True)
    durations = _durations(table, fps)
    if not about_videos:
        starts, ends = table.times(optional=True)
        if np.allclose(durations, ends - starts, atol=0.011) and starts.any():
            durations[:] = np.nan  # The column gives each instance's length.
        rows = zip(starts.tolist(), ends.tolist(), table.texts("label", optional=True), strict=True)
        for row, (start, end, label) in enumerate(rows):
            if math.isfinite(start + end) and label:
                instances[ids[row]].append(Instance(start, end, label))
            elif label or not (math.isnan(start) and math.isnan(end)):
                raise UserError(
                    f"{table.place(row)}: needs a label, and finite numbers as start and end. "
                    "Complete the row, or delete it."
                )

    subsets = [name.lower() or None for name in table.texts("subset", optional=True)]
    subset = _per_video(table, ids, "subset", subsets)
    duration = _per_video(table, ids, "duration", list(map(positive, durations.tolist())))
    rate = _per_video(table, ids, "fps", list(map(positive, fps.tolist())))
    return [
        Video(name, subset.get(name), duration.get(name), tuple(found), rate.get(name))
        for name, found in instances.items()
    ]


def _durations(table: Table, fps: NDArray[np.float64]) -> NDArray[np.float64]:
    if "duration" in table.columns or "fps" not in table.columns or "start" in table.columns:
        return table.numbers("duration", optional=True)
    return table.numbers("frames", optional=True) / np.where(fps > 0, fps, np.nan)


def _per_video(table: Table, ids: list[str], column: str, values: list) -> dict:
    """One value a video, from any of its rows; rows that disagree are refused."""
    found: dict = {}
    for row, (video_id, value) in enumerate(zip(ids, values, strict=True)):
        if value is None or (first := found.setdefault(video_id, value)) == value:
            continue
        if column != "subset" or subset_role(first) != subset_role(value):
            raise UserError(
                f"{table.place(row)}: the {column} of video {video_id} is {value} here and {first} "
                f"above. The {column} belongs to the whole video: give it one."
            )
    return found
