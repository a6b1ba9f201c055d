"""Trimmed clips, joined end to end into the untrimmed videos of a data set."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fpad_bench.common.files import write_json
from fpad_bench.common.hashing import key
from fpad_bench.common.progress import with_progress
from fpad_bench.data.video.frames import Frames, Framing, frame_times, read_frames, video_duration
from fpad_bench.data.video.writing import write_video

FPS = 16
_CLIPS_PER_VIDEO = 6
_FRAMING = Framing(240, 320)


class Clip(NamedTuple):
    """At most the first `seconds` of the file are used. `subset` is `training` or `test`."""

    path: Path
    label: str
    subset: str
    seconds: float

    def frames(self) -> Frames:
        end = min(video_duration(self.path), self.seconds)
        return read_frames(self.path, frame_times(0, end, FPS), _FRAMING)


def join_clips(clips: Sequence[Clip], folder: Path) -> None:
    """Write the data set's `videos/` and annotations in `folder`. Each clip is one instance."""
    database = {}
    for subset in ("training", "test"):
        videos = _dealt([clip for clip in clips if clip.subset == subset])
        for number, own in enumerate(with_progress(videos, f"Joining {subset} videos")):
            name, parts = f"{subset}_{number:03}", [clip.frames() for clip in own]
            write_video(folder / "videos" / f"{name}.mp4", np.concatenate(parts), FPS)
            edges = (np.cumsum([0, *map(len, parts)]) / FPS).tolist()
            instances = [
                {"label": clip.label, "segment": edges[n : n + 2]} for n, clip in enumerate(own)
            ]
            database[name] = {"subset": subset, "duration": edges[-1], "annotations": instances}
    write_json(folder / "annotations" / "joined.json", {"database": database})


def _dealt(clips: list[Clip]) -> list[list[Clip]]:
    """No video gets a class twice, since two instances that touch would look like one."""
    labels = sorted({clip.label for clip in clips})
    classes = [sorted(clip for clip in clips if clip.label == label) for label in labels]
    count = max([math.ceil(len(clips) / _CLIPS_PER_VIDEO), *map(len, classes)])
    videos: list[list[Clip]] = [[] for _ in range(count)]
    for label, own in zip(labels, classes, strict=True):
        emptiest = sorted(range(count), key=lambda n: (len(videos[n]), key("deal", label, n)))
        for number, clip in zip(emptiest, own, strict=False):
            videos[number].append(clip)
    return [sorted(own, key=lambda clip: key(clip.label, clip.path.name)) for own in videos]
