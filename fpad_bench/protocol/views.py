"""All that a method is handed: clips without names, and labels without meaning."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fpad_bench.data.features.rows import StoredRows
from fpad_bench.metrics.segments import Floats, Indices
from fpad_bench.protocol.tracks import FIVE_WAY

Features = NDArray[np.float32]


class Rows(NamedTuple):
    """Feature rows, the first centred on `first` seconds and the others `stride` apart."""

    values: Features | StoredRows
    first: float
    stride: float


class FrameReader(Protocol):
    def __call__(self, times: Floats, size: tuple[int, int]) -> NDArray[np.uint8]: ...


@dataclass(frozen=True, eq=False)
class Clip:
    """A stretch of video whose time starts at 0. Its content is read when it is asked for."""

    duration: float
    _rows: Callable[[], Rows] | None = field(default=None, repr=False)
    _frames: FrameReader | None = field(default=None, repr=False)
    #: Rows of (start, end, score) from an outside detector, for a method that declares a file.
    proposals: Floats | None = field(default=None, repr=False)

    @property
    def features(self) -> Features:
        """[rows, width]: the caller's own copy, with at least one row."""
        return self._read().values.copy()

    @property
    def centres(self) -> Floats:
        """The time at the middle of each row of `features`."""
        values, first, stride = self._read()
        return first + stride * np.arange(len(values))

    @property
    def stride(self) -> float:
        return self._read().stride

    def features_at(self, times: Floats) -> Features:
        """Features interpolated at any times; the first and last rows hold beyond their ends."""
        values, first, stride = self._read()
        place = ((times - first) / stride).clip(0, len(values) - 1)
        below = place.astype(np.int64)
        lower, upper = values[below], values[np.minimum(below + 1, len(values) - 1)]
        return lower + (upper - lower) * (place - below).astype(np.float32)[..., None]

    def frames_at(self, times: Floats, size: tuple[int, int]) -> NDArray[np.uint8]:
        """RGB frames, [times, height, width, 3], at rising times that are held inside the clip."""
        if self._frames is None:
            raise AttributeError("This clip has no frames: the run is not on raw video.")
        return self._frames(times.clip(0, self.duration), size)

    def cut(self, start: float, end: float) -> "Clip":
        """The part from `start` to `end`: the rows centred in it, or else the nearest one."""
        # Unlike closures, partials can be sent to a worker process.
        rows, frames = partial(self._cut_rows, start, end), partial(self._later_frames, start)
        return Clip(end - start, self._rows and rows, self._frames and frames)

    def _cut_rows(self, start: float, end: float) -> Rows:
        values, first, stride = self._read()
        low = max(math.ceil((start - first) / stride - 1e-6), 0)
        high = min(math.floor((end - first) / stride + 1e-6), len(values) - 1)
        if low > high:
            nearest = round(((start + end) / 2 - first) / stride)
            low = high = min(max(nearest, 0), len(values) - 1)
        return Rows(values[low : high + 1], first + low * stride - start, stride)

    def _later_frames(
        self, start: float, times: Floats, size: tuple[int, int]
    ) -> NDArray[np.uint8]:
        return self.frames_at(times + start, size)

    def _read(self) -> Rows:
        if self._rows is None:
            raise AttributeError("This clip has no features: the method or the run uses none.")
        return self._rows()


class TrainingVideo(NamedTuple):
    """An unbroken piece of a video, with at least one instance. Instances may overlap."""

    clip: Clip
    segments: Floats
    labels: Indices


class TrainingSet(NamedTuple):
    """Labels count from 0 to `classes` - 1. Only a method that uses text gets `class_names`."""

    videos: list[TrainingVideo]
    classes: int
    ways: int
    seed: int
    class_names: list[str] | None = None
    #: Each label's supports, where they do not come from the videos.
    examples: list[list[Clip]] | None = None
    #: On the zero-shot track, [classes, width]: the base classes' names in the features' space.
    class_vectors: Features | None = None
    #: A number for each of `videos`. The pieces of one video share it.
    origins: list[int] | None = None
    #: The run's track, and the thresholds that it ranks by.
    track: str = FIVE_WAY.name
    tiou: tuple[float, ...] = FIVE_WAY.tiou


class Task(NamedTuple):
    """One test episode. `supports[label]` lists that label's examples.

    The query and the supports are Clips, or what the method's `encode_*` made of them. Any
    randomness must come from `seed`.
    """

    query: Any
    supports: list[list[Any]]
    seed: int = 0
    class_names: list[str] | None = None
    #: On the zero-shot track, where every list of supports is empty: [labels, width].
    class_vectors: Features | None = None
