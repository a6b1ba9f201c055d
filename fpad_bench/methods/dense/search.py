"""Searching one query for instances of an expected length, at the scales that suit that length."""

import math

import numpy as np
import torch
from torch import Tensor

from fpad_bench.methods.dense.network import Located, Locator, Survey
from fpad_bench.methods.dense.proposals import Guesses, merged
from fpad_bench.methods.dense.scoring import Proposals, view_of_cells, view_of_proposals
from fpad_bench.methods.dense.supports import Look
from fpad_bench.methods.dense.trunk import DenseTrunk
from fpad_bench.protocol.views import Clip, Features

# Expected lengths are rounded to half octaves, so that the episodes of a query share the work.
_LEVELS_PER_OCTAVE = 2
_NEIGHBOUR_WEIGHT = 0.7
# Each new shape of input costs the convolutions some set-up.
_PADDING_STEP = 64
_LEAST_SCORE = 1e-6
# The view of a whole query is made of stretches of this many cells.
_CELLS_PER_STRETCH = 2


class Search:
    """Holds only what follows from the clip and the model, so no episode affects another.

    A base video needs `phases` that were made without its class.
    """

    def __init__(
        self, clip: Clip, trunk: DenseTrunk, locator: Locator, phases: Tensor | None = None
    ) -> None:
        self.trunk, self.locator, self.settings = trunk, locator, trunk.settings
        self.timeline = trunk.timeline_of(clip)
        self._phases = (trunk.phases.directions if phases is None else phases)[None]
        self._finest_cell, self._device = trunk.cell_seconds, trunk.device
        self._surveys: dict[int, tuple[Survey, float, int]] = {}
        self._for_any_class: dict[int, Proposals] = {}
        #: One direction that stands for the whole query.
        self.view = None if "whole_query" in self.settings.without else self._view()

    def proposals(self, log_seconds: float, look: Look | None = None) -> Proposals:
        level = round(log_seconds / math.log(2) * _LEVELS_PER_OCTAVE)
        if look:
            return self._propose(level, look)
        if level not in self._for_any_class:
            self._for_any_class[level] = self._propose(level, None)
        return self._for_any_class[level]

    def _view(self) -> Features:
        duration = self.timeline.duration
        count = math.ceil(duration / (_CELLS_PER_STRETCH * self._finest_cell))
        cells = self.timeline.cells(0, duration / count, count)
        # The first phase is the inside of an activity.
        activity = cells @ self._phases[0, : self.settings.phases][:1].sum(dim=0).cpu().numpy()
        return view_of_cells(self.trunk.comparable(cells), activity)

    def _propose(self, level: int, look: Look | None) -> Proposals:
        weights = {level: 1.0}
        if "other_scales" not in self.settings.without:
            weights |= {level + way * _LEVELS_PER_OCTAVE: _NEIGHBOUR_WEIGHT for way in (-1, 1)}
        scales = [self._guess(one, look, weight) for one, weight in weights.items()]
        guesses = Guesses(*map(np.concatenate, zip(*scales, strict=True)))
        start, end, score = merged(guesses, self.settings)
        score = np.maximum(score, _LEAST_SCORE)
        directions = self.trunk.comparable(self.timeline.directions(start, end))
        view = view_of_proposals(directions, score) if self.view is None else self.view
        return Proposals(start, end, score, directions, view)

    def _guess(self, level: int, look: Look | None, weight: float) -> Guesses:
        if level not in self._surveys:
            self._surveys[level] = self._survey(2 ** (level / _LEVELS_PER_OCTAVE))
        survey, cell, count = self._surveys[level]
        cues, shots = (survey.cells.new_tensor(one)[None] for one in look) if look else (None, None)
        located = Located(*(part[0, :count] for part in self.locator(survey, cues, shots)))
        guesses = guesses_of(located, cell, self.timeline.duration)
        return guesses._replace(score=weight * guesses.score)

    def _survey(self, seconds: float) -> tuple[Survey, float, int]:
        """Also gives the length of a cell, and how many hold video."""
        cell = max(seconds / self.settings.instance_cells, self._finest_cell)
        count = max(math.ceil(self.timeline.duration / cell - 1e-6), 1)
        padded = (count // _PADDING_STEP + 1) * _PADDING_STEP
        cells = torch.from_numpy(self.timeline.cells(0, cell, padded))[None].to(self._device)
        real = (torch.arange(padded, device=self._device) < count).float()[None, :, None]
        expected = cells.new_tensor([seconds / cell])
        return self.locator.survey(cells, real, self._phases, expected), cell, count


def guesses_of(located: Located, cell: float, duration: float) -> Guesses:
    """The mean answer of the networks at each cell of one query."""
    score = located.logits.sigmoid().cpu().numpy().mean(axis=1)
    back, on = np.exp(np.log(located.reach.cpu().numpy()).mean(axis=1)).T * np.float32(cell)
    # The last cell can reach past the query, and its segment must still have a length.
    edges = np.minimum(np.arange(len(score) + 1) * cell, duration).astype(np.float32)
    times = (edges[:-1] + edges[1:]) / 2
    start, end = np.maximum(times - back, 0), np.minimum(times + on, edges[-1])
    return Guesses(start, end, np.maximum(score, _LEAST_SCORE), np.full_like(score, cell))
