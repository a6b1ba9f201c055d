"""Searching one query for instances of an expected length, at the scales that suit that length."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fpad_bench.methods.dense.network import Located
from fpad_bench.methods.dense.proposals import Guesses, merged
from fpad_bench.methods.dense.scoring import Proposals, view_of
from fpad_bench.methods.dense.settings import DenseSettings
from fpad_bench.methods.dense.timeline import Timeline
from fpad_bench.methods.parts.feature_trunk import FeatureTrunk
from fpad_bench.methods.parts.prototypes import unit
from fpad_bench.protocol.views import Clip, Features

# Expected lengths are rounded to half octaves, so that the episodes of a query share the work.
_LEVELS_PER_OCTAVE = 2
_NEIGHBOUR_WEIGHT = 0.7
# Each new shape of input costs the convolutions some set-up.
_PADDING_STEP = 64
_LEAST_SCORE = 1e-6


class Search:
    """Holds only what follows from the clip and the model, so no episode affects another.

    A base video needs `phases` that were made without its class.
    """

    def __init__(
        self, clip: Clip, trunk: FeatureTrunk, heads: Any, phases: Tensor | None = None
    ) -> None:
        self.trunk, self.heads = trunk, heads
        self.settings: DenseSettings = heads.locator.settings
        self.timeline = Timeline(trunk.reader.compact(clip), trunk.whitening.cpu())
        self._phases = (trunk.phases.directions if phases is None else phases)[None]
        self._guesses: dict[int, Guesses] = {}
        self._proposals: dict[int, Proposals] = {}

    def proposals(self, log_seconds: float) -> Proposals:
        level = round(log_seconds / math.log(2) * _LEVELS_PER_OCTAVE)
        if level not in self._proposals:
            self._proposals[level] = self._propose(level)
        return self._proposals[level]

    def directions(self, start: NDArray, end: NDArray) -> Features:
        return comparable(self.timeline.directions(start, end), self.heads.class_whitening)

    def _propose(self, level: int) -> Proposals:
        weights = {level: 1.0}
        if "other_scales" not in self.settings.without:
            weights |= {level + way * _LEVELS_PER_OCTAVE: _NEIGHBOUR_WEIGHT for way in (-1, 1)}
        for lacking in weights.keys() - self._guesses.keys():
            self._guesses[lacking] = self._guess(2 ** (lacking / _LEVELS_PER_OCTAVE))
        scales = [
            self._guesses[one]._replace(score=weight * self._guesses[one].score)
            for one, weight in weights.items()
        ]
        guesses = Guesses(*map(np.concatenate, zip(*scales, strict=True)))
        start, end, score = merged(guesses, self.settings)
        score, directions = np.maximum(score, _LEAST_SCORE), self.directions(start, end)
        return Proposals(start, end, score, directions, view_of(directions, score))

    def _guess(self, seconds: float) -> Guesses:
        duration, device = self.timeline.duration, self.trunk.device
        cell = max(seconds / self.settings.instance_cells, self.trunk.cell_seconds)
        count = max(math.ceil(duration / cell - 1e-6), 1)
        padded = (count // _PADDING_STEP + 1) * _PADDING_STEP
        cells = torch.from_numpy(self.timeline.cells(0, cell, padded))[None].to(device)
        real = (torch.arange(padded, device=device) < count).float()[None, :, None]
        with torch.no_grad():
            located = self.heads.locator(
                cells, real, self._phases, cells.new_tensor([seconds / cell])
            )
        return guesses_of(Located(*(part[0, :count] for part in located)), cell, duration)


def guesses_of(located: Located, cell: float, duration: float) -> Guesses:
    """The mean answer of the networks at each cell of one query."""
    score = located.logits.sigmoid().mean(dim=1).cpu().numpy()
    back, on = located.reach.log().mean(dim=1).exp().cpu().numpy().T * np.float32(cell)
    # The last cell can reach past the query, and its segment must still have a length.
    edges = np.minimum(np.arange(len(score) + 1) * cell, duration).astype(np.float32)
    times = (edges[:-1] + edges[1:]) / 2
    start, end = np.maximum(times - back, 0), np.minimum(times + on, edges[-1])
    return Guesses(start, end, np.maximum(score, _LEAST_SCORE), np.full_like(score, cell))


def comparable(directions: Features, class_whitening: Tensor) -> Features:
    """Classes are told apart best with a stronger whitening than suits locating."""
    return unit((torch.from_numpy(directions) @ class_whitening.cpu()).numpy())
