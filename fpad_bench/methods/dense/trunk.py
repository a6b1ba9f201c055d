"""What `dense` takes from the base videos before it trains: two whitenings, and the phases."""

import math

import msgspec
import numpy as np
import torch
from torch import Tensor

from fpad_bench.methods.dense.settings import DenseSettings
from fpad_bench.methods.dense.timeline import Timeline
from fpad_bench.methods.parts.feature_trunk import WhitenedTrunk
from fpad_bench.methods.parts.phases import PhaseCues
from fpad_bench.methods.parts.prototypes import unit
from fpad_bench.methods.parts.whitening import whitening_of
from fpad_bench.protocol.views import Clip, Features, TrainingSet, TrainingVideo

_CLASS_WHITENING_FLOOR = 0.2
_VIDEOS_FOR_WHITENING = 200
_CELLS_FOR_WHITENING = 256
_VIDEOS_FOR_PHASES = 500
# The phases of a class in a video count in full from this many instances on.
_ENOUGH_INSTANCES = 5


class DenseTrunk(WhitenedTrunk):
    settings: DenseSettings
    class_whitening: Tensor

    def __init__(self, feature_width: int, settings: DenseSettings) -> None:
        super().__init__(feature_width, settings)
        self.phases = PhaseCues(self.width, settings.phases)
        self.register_buffer("class_whitening", torch.eye(self.width))

    def fit(self, data: TrainingSet) -> TrainingSet:
        data = super().fit(data)
        self._fit_phases(data.videos[:: math.ceil(len(data.videos) / _VIDEOS_FOR_PHASES)], data)
        self._fit_class_whitening(data.videos[:: len(data.videos) // _VIDEOS_FOR_WHITENING + 1])
        return data

    def timeline_of(self, clip: Clip) -> Timeline:
        return Timeline(self.reader.compact(clip), self.whitening.cpu())

    def comparable(self, directions: Features) -> Features:
        """Classes are told apart best with a stronger whitening than suits locating."""
        return unit(directions @ self.class_whitening.cpu().numpy())

    def _fit_phases(self, videos: list[TrainingVideo], data: TrainingSet) -> None:
        """Each class of a video apart: together, dense labels would leave no time outside."""
        by_class = [
            video._replace(segments=video.segments[video.labels == label])
            for video in videos
            for label in np.unique(video.labels)
        ]
        rows = (
            self.whiten(torch.from_numpy(one.clip.features).to(self.device))
            * min(math.sqrt(len(one.segments) / _ENOUGH_INSTANCES), 1)
            for one in by_class
        )
        self.phases.fit(by_class, rows, data.classes)

    def _fit_class_whitening(self, videos: list[TrainingVideo]) -> None:
        cells = []
        for clip, _, _ in videos:
            count = min(len(clip.centres), _CELLS_FOR_WHITENING)
            cells.append(self.timeline_of(clip).cells(0, clip.duration / count, count))
        stronger = msgspec.structs.replace(
            self.settings,
            whitening=self.settings.class_whitening,
            whitening_floor=_CLASS_WHITENING_FLOOR,
        )
        self.class_whitening.copy_(whitening_of(torch.tensor(np.concatenate(cells)), stronger))
