"""What every annotation, prediction and feature reader produces. Times are seconds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpad_bench.data.cards import VideoFacts

AMBIGUOUS = "Ambiguous"


class Instance(NamedTuple):
    start: float
    end: float
    label: str


class Video(NamedTuple):
    """`id` is canonical: the same for every dialect. `subset` is the file's own, in lower case."""

    id: str
    subset: str | None
    duration: float | None
    instances: tuple[Instance, ...]
    fps: float | None = None
    #: The share of the video that BSN's features cover, from its start.
    feature_span: float | None = None

    @property
    def annotated_until(self) -> float:
        """Where the last instance ends, or the video if that is earlier."""
        last = max(instance.end for instance in self.instances)
        return min(last, self.duration or last)

    def completed(self, facts: VideoFacts) -> "Video":
        """With the facts that make every copy of the annotations give the same truth and grid."""
        return self._replace(
            duration=self.duration or facts.durations.get(self.id),
            fps=self.fps or facts.other_fps.get(self.id, facts.usual_fps),
        )


@dataclass(frozen=True)
class Detections:
    """One row a detection; `video` and `label` index the two lists of names."""

    video_names: list[str]
    label_names: list[str]
    video: NDArray[np.int64]
    label: NDArray[np.int64]
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    score: NDArray[np.float64]


class Grid(NamedTuple):
    """Row `i` of a feature array covers `[i * stride, i * stride + window]`."""

    stride: float
    window: float
