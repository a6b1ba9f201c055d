"""Clips that decode their frames."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import digest
from fpad_bench.common.progress import note, with_progress
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.video.frames import Frames, Framing, read_frames, video_duration
from fpad_bench.data.video.hashes import file_hashes
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.views import Clip

# The frame that starts just where a clip ends shows what was cut away.
_BEFORE_THE_END = 0.003
# Real releases hold a few videos that were cut or re-encoded after they were annotated.
_TOLERATED_SHARE = 0.1


def video_clip(path: Path, start: float, end: float) -> Clip:
    return Clip(end - start, None, partial(_frames, path, start, end))


def _frames(path: Path, start: float, end: float, times: Floats, size: tuple[int, int]) -> Frames:
    inside = (start + times).clip(max=max(end - _BEFORE_THE_END, start))
    return read_frames(path, inside, Framing(*size))


class VideoSource(Source):
    """Opens every file at once, so that a broken one is named before any training."""

    def __init__(self, dataset: Dataset, files: Mapping[str, Path]) -> None:
        super().__init__(dataset)
        self._files = files
        found = {
            video: video_duration(files[video]) for video in with_progress(files, "Checking videos")
        }
        stated = {video: one.duration for video, one in self._videos.items() if one.duration}
        self._durations = found | stated
        misfits = [
            f"{files[video]} ({length:.1f} s, not {stated[video]:.1f} s)"
            for video, length in found.items()
            if abs(length - self._durations[video]) > 1 + 0.05 * length
        ]
        message = (
            f"{len(misfits):,} videos do not last as long as annotated: {examples(misfits, 3)}."
        )
        if len(misfits) > _TOLERATED_SHARE * len(files):
            raise UserError(f"{message} Use the uncut videos, and give times in seconds.")
        for video, length in found.items():
            if (reach := self._videos[video].annotated_until) > 1 + 1.02 * length:
                raise UserError(
                    f"{files[video]}: lasts {length:.1f} s, but its annotations reach "
                    f"{reach:.1f} s. Was it cut off? Replace it, or delete it to go on without it."
                )
        if misfits:
            note(message)

    def has(self, video: str) -> bool:
        return video in self._files

    def digest(self, videos: Collection[str]) -> str:
        return digest([super().digest(videos), list(self.contents(sorted(videos)).values())])

    def contents(self, videos: Collection[str]) -> dict[str, str]:
        hashes = file_hashes([self._files[video] for video in videos])
        return dict(zip(videos, hashes, strict=True))

    def duration(self, video: str) -> float:
        return self._durations[video]

    def whole(self, video: str) -> Clip:
        return self._clip(video, 0, self.duration(video))

    def part(self, video: str, start: float, end: float) -> Clip | None:
        end = min(end, self.duration(video))
        return self._clip(video, start, end) if start < end else None

    def _clip(self, video: str, start: float, end: float) -> Clip:
        return video_clip(self._files[video], start, end)


class BlindVideoSource(VideoSource):
    """The videos that are at hand, without their frames: the episodes that other methods get."""

    def _clip(self, video: str, start: float, end: float) -> Clip:
        return Clip(end - start)
