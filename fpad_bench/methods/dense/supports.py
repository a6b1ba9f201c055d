"""Support clips as `dense` reads them, and the drawing of supports from the base videos."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from fpad_bench.methods.dense.settings import DenseSettings
from fpad_bench.methods.dense.trunk import DenseTrunk
from fpad_bench.methods.parts.batches import videos_by_class
from fpad_bench.methods.parts.prototypes import unit
from fpad_bench.protocol.views import Clip, Features, TrainingSet

# So many instances of all classes together serve as supports, but at least so many of each.
_INSTANCES, _INSTANCES_PER_CLASS = 1200, 10
# A query's neighbours among the videos of its class: this share of them, on either side.
_NEIGHBOURS = 1 / 6


class Support(NamedTuple):
    #: Its mean, to compare with proposals.
    direction: Features
    duration: float
    #: [2, width], to compare with cells: its mean, and its second half minus its first.
    cues: Features


class Look(NamedTuple):
    """The mean `cues` of a class's supports, and how many those are."""

    cues: Features
    shots: int


def read_support(clip: Clip, trunk: DenseTrunk) -> Support:
    timeline, end = trunk.timeline_of(clip), clip.duration
    mean, first, second = timeline.directions(*np.array([[0, 0, end / 2], [end, end / 2, end]]))
    return Support(trunk.comparable(mean), end, np.stack([mean, second - first]))


def look_of(supports: Sequence[Support], settings: DenseSettings) -> Look:
    cues = np.sum([one.cues for one in supports], axis=0) / len(supports)
    cues[0] = unit(cues[0])
    # The network has never seen more shots than it trained with.
    return Look(cues, min(len(supports), max(settings.train_shots, 1)))


def any_shots(settings: DenseSettings, rng: np.random.Generator) -> int:
    """For a training episode: up to `train_shots`, and most often one, which is hardest."""
    return int(settings.train_shots * rng.random() ** 2) + 1


class BaseSupports:
    def __init__(self, data: TrainingSet, trunk: DenseTrunk) -> None:
        self.videos, self.trunk, self.holders = data.videos, trunk, videos_by_class(data)
        self._read, self._choices = cache(self._support), cache(self._instances_for)

    def draw(self, label: int, query: int, shots: int, rng: np.random.Generator) -> list[Support]:
        choices = self._choices(label)
        # Cutting out novel time can leave several pieces of one video, which stand side by side.
        # A support from the query's own video would be far more like it than any is in testing.
        holders = self.holders[label]
        apart = abs(choices[:, 0] - np.searchsorted(holders, query))
        if query in holders and (far := apart >= max(len(holders) * _NEIGHBOURS, 1)).any():
            choices = choices[far]
        drawn = choices[rng.integers(len(choices), size=shots)].tolist()
        return [self._read(holders[place], instance) for place, instance in drawn]

    def _instances_for(self, label: int) -> np.ndarray:
        """Rows of: a place among the class's videos, and an instance of that video."""
        own = (np.flatnonzero(self.videos[one].labels == label) for one in self.holders[label])
        rows = np.array([(place, one) for place, some in enumerate(own) for one in some])
        most = max(_INSTANCES // len(self.holders), _INSTANCES_PER_CLASS)
        return rows[:: math.ceil(len(rows) / most)]

    def _support(self, video: int, instance: int) -> Support:
        clip, segments, _ = self.videos[video]
        return read_support(clip.cut(*segments[instance]), self.trunk)
