"""Training buffers, each resampled so that its instances span about the same number of cells."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from fpad_bench.methods.dense.settings import DenseSettings
from fpad_bench.methods.dense.supports import BaseSupports, any_shots, look_of
from fpad_bench.methods.dense.timeline import Timeline
from fpad_bench.methods.dense.trunk import DenseTrunk
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import TrainingSet

_BOUNDARY_SHARE = 0.15
# The shape of the gamma distribution that weighs the base videos. Smaller is more uneven.
_EVENNESS = 0.5
# What each phase becomes when time runs backwards.
_MIRRORED_PHASES = [0, 2, 1, 4, 3, 5, 7, 6, 8]


class Buffers(NamedTuple):
    #: [buffers, cells, width]
    cells: Tensor
    #: [buffers, cells, 1]: 1 on video, and 0 on the padding after it.
    real: Tensor
    #: [buffers]: the expected length of an instance, in cells.
    expected: Tensor
    #: [buffers, phases, width]: the direction of each phase of an activity.
    phases: Tensor
    #: [buffers, cells, 3] and [buffers, cells, 2], as `targets_of` gives them.
    marks: Tensor
    reach: Tensor
    #: [buffers, 2, width] and [buffers]: the `Look` of each class, where it has supports.
    cues: Tensor | None = None
    shots: Tensor | None = None

    def to(self, device: torch.device) -> "Buffers":
        parts: list[Any] = [None if part is None else part.to(device) for part in self]
        return Buffers(*parts)

    def mirrored(self) -> "Buffers":
        """The same buffers with time running backwards."""
        return self._replace(
            cells=self.cells.flip(1),
            real=self.real.flip(1),
            phases=self.phases[:, _MIRRORED_PHASES],
            marks=self.marks.flip(1)[..., [0, 2, 1]],
            reach=self.reach.flip(1, 2),
            cues=None if self.cues is None else self.cues * torch.tensor([[1], [-1]]),
        )


class BufferSampler:
    """The buffers of a step depend on the seed and on that step alone."""

    def __init__(self, data: TrainingSet, trunk: DenseTrunk, settings: DenseSettings) -> None:
        self.data, self.settings = data, settings
        self.supports = BaseSupports(data, trunk)
        # A video is drawn in proportion to the root of its instances, as some pieces hold just one.
        self.odds = {
            label: np.sqrt([(data.videos[one].labels == label).sum() for one in holders]).cumsum()
            for label, holders in self.supports.holders.items()
        }
        self.finest_cell, self.whitening = trunk.cell_seconds, trunk.whitening.cpu()
        self.differences, self.lacks = trunk.phases.differences.cpu(), trunk.phases.lacks.cpu()

    def __call__(self, step: int) -> Buffers:
        rng = np.random.default_rng([self.data.seed, step])
        labels = rng.choice(sorted(self.odds), self.settings.batch).tolist()
        drawn = [(label, self._any_video(label, rng)) for label in labels]
        cells, real, expected, marks, reach = _stacked(self._buffer(*one, rng) for one in drawn)
        buffers = Buffers(cells, real, expected, self._phases(labels, rng), marks, reach)
        if self.data.class_vectors is None and "support_cues" not in self.settings.without:
            cues, shots = _stacked(self._look(*one, rng) for one in drawn)
            buffers = buffers._replace(cues=cues, shots=shots.float())
        return (
            buffers.mirrored() if step % 2 and "mirroring" not in self.settings.without else buffers
        )

    def _any_video(self, label: int, rng: np.random.Generator) -> int:
        odds = self.odds[label]
        return self.supports.holders[label][odds.searchsorted(rng.random() * odds[-1])]

    def _look(self, label: int, video: int, rng: np.random.Generator) -> tuple:
        shots = any_shots(self.settings, rng)
        return look_of(self.supports.draw(label, video, shots, rng), self.settings)

    def _phases(self, labels: list[int], rng: np.random.Generator) -> Tensor:
        """From the videos of other classes, as for a novel class, and weighed at random.

        The network would learn the base videos by heart if their curves were always the same.
        """
        weights = self.lacks[labels].numpy()
        if "reweighting" not in self.settings.without:
            weights = weights * rng.standard_gamma(_EVENNESS, weights.shape, np.float32)
        return F.normalize(torch.tensordot(torch.from_numpy(weights), self.differences, 1), dim=-1)

    def _buffer(self, label: int, video: int, rng: np.random.Generator) -> tuple:
        """Only the instances of `label` are targets, whatever lies inside or around them."""
        settings, count = self.settings, self.settings.buffer_cells
        clip, segments, labels = self.data.videos[video]
        own = segments[labels == label]
        # In testing the expected length comes from other videos, so it must be unreliable here too.
        seconds = np.exp(np.log(np.diff(own)).mean() + rng.normal(0, settings.length_noise))
        finest = self.finest_cell * np.exp(rng.uniform(-1, 1) * settings.stretch)
        cell = max(seconds / settings.instance_cells, finest)
        span = count * cell
        first, last = own[rng.integers(len(own))]
        start = min(rng.uniform(*sorted((last - span, first))), clip.duration - span)
        start = max(start, 0.0)
        timeline = Timeline(clip.cut(start, min(start + span, clip.duration)), self.whitening)
        real = np.arange(count)[:, None] * cell < timeline.duration
        return (
            timeline.cells(0, cell, count),
            real.astype(np.float32),
            np.float32(seconds / cell),
            *targets_of((own - start) / cell, count),
        )


def _stacked(rows: Iterable[tuple]) -> list[Tensor]:
    return [torch.from_numpy(np.stack(field)) for field in zip(*rows, strict=True)]


def targets_of(instances: Floats, cells: int) -> tuple[NDArray, NDArray]:
    """What each cell should say, given the instances' starts and ends in cells.

    The marks are: inside an instance, near a start, near an end. The reach is the distance back
    to the start, and on to the end, of the shortest instance that holds the cell.
    """
    times = np.arange(cells)[:, None] + 0.5
    to_start, to_end = times - instances[:, 0], instances[:, 1] - times
    length = instances[:, 1] - instances[:, 0]
    # An instance shorter than a cell still gets the nearest one.
    holds = np.minimum(to_start, to_end) >= np.minimum(length / 2 - 0.5, 0)
    near = np.maximum(length * _BOUNDARY_SHARE, 1)
    marks = np.stack([holds, abs(to_start) < near, abs(to_end) < near], axis=1).any(axis=2)
    shortest = np.arange(cells), np.where(holds, length, np.inf).argmin(axis=1)
    reach = np.column_stack([to_start[shortest], to_end[shortest]])
    return np.asarray(marks, np.float32), np.asarray(reach, np.float32)
