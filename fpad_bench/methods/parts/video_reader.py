"""Clips of raw video as C3D's inputs, with each support decoded only once in training."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from fpad_bench.backbones.c3d import FRAMES_PER_CELL
from fpad_bench.common.files import atomic_path
from fpad_bench.data.video.frames import Frames, Framing
from fpad_bench.methods.parts.trunk import EXAMPLE_STEPS
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, TrainingSet

_DISK_LEFT_FREE = 2 << 30


class VideoReader(NamedTuple):
    """An `rng` moves the crop; without one it is in the middle."""

    framing: Framing
    cell_seconds: float

    def read(
        self, clip: Clip, start: float, end: float, cells: int, rng: np.random.Generator | None
    ) -> Tensor:
        height, width, side = self.framing
        spare = np.array([height, width]) - side
        top, left = spare // 2 if rng is None else rng.integers(spare + 1)
        frames = clip.frames_at(_spread(start, end, cells * FRAMES_PER_CELL), (height, width))
        return torch.from_numpy(frames[:, top : top + side, left : left + side])

    def read_example(self, clip: Clip, rng: np.random.Generator | None) -> Tensor:
        return self.read(clip, 0, clip.duration, EXAMPLE_STEPS // FRAMES_PER_CELL, rng)


def _spread(start: float, end: float, count: int) -> Floats:
    return start + (np.arange(count) + 0.5) * (end - start) / count


@contextmanager
def storing_supports(data: TrainingSet, folder: Path | None) -> Iterator[TrainingSet]:
    """The same data, whose supports stay in `folder` once decoded, until the block ends.

    Files, unlike memory, are shared by all workers, and the system keeps only what fits.
    """
    home = folder or Path(tempfile.mkdtemp(prefix="fpad-bench-supports-"))
    shutil.rmtree(home, ignore_errors=True)

    def stored(clip: Clip, segments: ArrayLike, name: str) -> Clip:
        times = np.array(
            [_spread(start, end, EXAMPLE_STEPS) for start, end in np.asarray(segments)]
        )
        return Clip(clip.duration, None, _StoredSupports(clip, times, home, name))

    videos = [
        video._replace(clip=stored(video.clip, video.segments, f"video-{index}"))
        for index, video in enumerate(data.videos)
    ]
    examples = data.examples and [
        [stored(clip, [(0, clip.duration)], f"example-{label}-{at}") for at, clip in enumerate(own)]
        for label, own in enumerate(data.examples)
    ]
    try:
        home.mkdir(parents=True, exist_ok=True)
        yield data._replace(videos=videos, examples=examples)
    finally:
        shutil.rmtree(home, ignore_errors=True)


class _StoredSupports(NamedTuple):
    """A clip's frames. Those at one of the rows of `times` are a support's."""

    clip: Clip
    times: Floats
    folder: Path
    name: str

    def __call__(self, times: Floats, size: tuple[int, int]) -> Frames:
        is_short = len(times) == EXAMPLE_STEPS
        if not (is_short and (same := abs(self.times - times).max(axis=1) < 1e-9).any()):
            return self.clip.frames_at(times, size)
        path = self.folder / f"{self.name}-{same.argmax()}-{size[0]}x{size[1]}.npy"
        with suppress(OSError):
            return np.load(path)
        frames = self.clip.frames_at(times, size)
        with suppress(OSError):
            if shutil.disk_usage(self.folder).free > _DISK_LEFT_FREE:
                with atomic_path(path) as scratch:
                    np.save(scratch, frames)
        return frames
