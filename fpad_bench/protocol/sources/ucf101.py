"""Supports from UCF101's trimmed clips, as the paper takes them on THUMOS14."""

import re
from collections.abc import Collection
from functools import partial
from pathlib import Path

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import digest
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.records import Instance, Video
from fpad_bench.data.video.files import videos_in
from fpad_bench.data.video.frames import Frames, video_duration
from fpad_bench.data.video.hashes import file_hashes
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.sources.video import video_clip
from fpad_bench.protocol.views import Clip

_CLIP_NAME = re.compile(r"v_(.+)_(g\d+)_c(\d+)")
_SLOT_SECONDS = 1000


class WithUcf101(Source):
    """The clips of a group were cut from one video, so each group counts as one video here.

    Its clip number `n` starts at `n * _SLOT_SECONDS`.
    """

    def __init__(self, dataset: Dataset, inner: Source, folder: Path, blind: bool) -> None:
        super().__init__(dataset)
        self._inner, self._blind = inner, blind
        self._clips: dict[str, dict[int, tuple[Path, float]]] = {}
        classes = {name.casefold(): name for name in dataset.classes}
        labels = {}
        for path in videos_in(folder):
            parts = _CLIP_NAME.fullmatch(path.stem.casefold())
            if parts and parts[1] in classes:
                group = f"ucf101/{parts[1]}_{parts[2]}"
                labels[group] = classes[parts[1]]
                self._clips.setdefault(group, {})[int(parts[3])] = path, video_duration(path)
        if lacking := sorted(set(dataset.classes) - set(labels.values())):
            raise UserError(
                f"{folder}: no clips of {examples(lacking)}. Give the folder of UCF101, whose "
                f"clips have names such as v_{lacking[0]}_g01_c01.avi."
            )
        for group, clips in sorted(self._clips.items()):
            instances = tuple(
                Instance(number * _SLOT_SECONDS, number * _SLOT_SECONDS + length, labels[group])
                for number, (_, length) in sorted(clips.items())
            )
            self.supports[group] = Video(group, "training", instances[-1].end, instances)

    def has(self, video: str) -> bool:
        return self._inner.has(video)

    def digest(self, videos: Collection[str]) -> str:
        """Covers every clip, since training draws on them too."""
        paths = {
            f"{group} {number}": path
            for group, own in self._clips.items()
            for number, (path, _) in own.items()
        }
        clips = dict(zip(paths, file_hashes(list(paths.values())), strict=True))
        return digest([self._inner.digest(set(videos) - set(self.supports)), clips])

    def duration(self, video: str) -> float:
        if video in self.supports:
            return self.supports[video].instances[-1].end
        return self._inner.duration(video)

    def whole(self, video: str) -> Clip:
        if video not in self.supports:
            return self._inner.whole(video)
        frames = None if self._blind else partial(_group_frames, self._clips[video])
        return Clip(self.duration(video), None, frames)

    def part(self, video: str, start: float, end: float) -> Clip | None:
        return self._inner.part(video, start, end)


def _group_frames(
    clips: dict[int, tuple[Path, float]], times: Floats, size: tuple[int, int]
) -> Frames:
    number = int(times[0] // _SLOT_SECONDS)
    path, length = clips[number]
    return video_clip(path, 0, length).frames_at(times - number * _SLOT_SECONDS, size)
