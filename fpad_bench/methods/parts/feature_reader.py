"""Feature rows of any stride and width, as cells of one length in seconds and a bounded width."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fpad_bench.methods.parts.trunk import EXAMPLE_STEPS
from fpad_bench.protocol.views import Clip, Rows, TrainingSet

_USUAL_CELL_SECONDS = 0.4
_CELLS_PER_INSTANCE = 4, 18
_VIDEOS_FOR_STRIDE = 15
# So few cells of wide features stay in the processor's cache while they are averaged.
_CELLS_AT_ONCE = 32


def cell_seconds_for(data: TrainingSet) -> float:
    """0.4 s, or what lets the median base instance span 4 to 18 cells; never under the stride."""
    length = np.median(np.concatenate([np.diff(video.segments) for video in data.videos]))
    fewest, most = _CELLS_PER_INSTANCE
    some = data.videos[:: math.ceil(len(data.videos) / _VIDEOS_FOR_STRIDE)]
    stride = np.median([video.clip.stride for video in some])
    return float(max(np.clip(_USUAL_CELL_SECONDS, length / most, length / fewest), stride))


class FeatureReader(NamedTuple):
    """A cell is the mean of the rows in it, times `reduction` if the rows are that wide."""

    cell_seconds: float
    reduction: Tensor | None = None

    def read(
        self, clip: Clip, start: float, end: float, cells: int, rng: np.random.Generator | None
    ) -> Tensor:
        return self._reduced(self._means(clip, np.linspace(start, end, cells + 1)))

    def read_example(self, clip: Clip, rng: np.random.Generator | None) -> Tensor:
        return self.read(clip, 0, clip.duration, EXAMPLE_STEPS, rng)

    def compact(self, clip: Clip) -> Clip:
        """The clip in memory, with about one row a cell, so that reading it again costs little."""
        centres, cell = clip.centres, self.cell_seconds
        if self._rows_per_cell(clip) == 1:
            values, first, stride = clip.features, centres[0], clip.stride
        else:
            # The last cell lies past the last row, so that padding repeats that row.
            edges = cell * np.arange(math.ceil(centres[-1] / cell) + 2)
            firsts = range(0, len(edges) - 1, _CELLS_AT_ONCE)
            parts = [self._means(clip, edges[at : at + _CELLS_AT_ONCE + 1]) for at in firsts]
            values, first, stride = np.concatenate(parts), cell / 2, cell
        return Clip(clip.duration, partial(Rows, self._reduced(values).numpy(), first, stride))

    def _rows_per_cell(self, clip: Clip) -> int:
        return max(round(self.cell_seconds / clip.stride), 1)

    def _means(self, clip: Clip, edges: np.ndarray) -> np.ndarray:
        samples = self._rows_per_cell(clip)
        times = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(samples) + 0.5) / samples
        values = clip.features_at(times)
        return values.mean(axis=1) if samples > 1 else values[:, 0]

    def _reduced(self, values: np.ndarray) -> Tensor:
        rows = torch.from_numpy(values)
        if self.reduction is None or rows.shape[1] != len(self.reduction):
            return rows
        return rows @ self.reduction
