"""From a segment and a score at every cell of several scales to a short list of proposals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpad_bench.methods.dense.settings import DenseSettings
from fpad_bench.methods.parts.suppression import suppress
from fpad_bench.metrics.segments import tiou

_HIT_TIOU, _HIT_SHARPNESS = 0.55, 12
_VOTING_TIOU = 0.5


class Guesses(NamedTuple):
    """One for each cell, in seconds: its segment, that segment's score, and its own length."""

    start: NDArray
    end: NDArray
    score: NDArray
    cell: NDArray


def merged(guesses: Guesses, settings: DenseSettings) -> tuple[NDArray, NDArray, NDArray]:
    """The starts, ends and scores of the proposals.

    NMS picks them. All guesses then vote on their boundaries and on their scores.
    """
    best = np.argsort(-guesses.score, kind="stable")[: settings.candidates]
    start, end, score, cell = (field[best] for field in guesses)
    kept = suppress(np.column_stack([start, end]), score, settings.nms, settings.proposals)
    proposal, guess = np.nonzero((start[kept, None] < end) & (end[kept, None] > start))
    overlap = tiou(start[kept][proposal], end[kept][proposal], start[guess], end[guess])

    def total(of_pairs: NDArray) -> NDArray:
        return np.bincount(proposal, of_pairs, len(kept))

    # A long instance has more cells, so each of them stands for a smaller share of it.
    instances = score * cell / np.maximum(end - start, cell)
    expected_hits = total(instances[guess] / (1 + np.exp(_HIT_SHARPNESS * (_HIT_TIOU - overlap))))
    votes = (overlap > _VOTING_TIOU) * overlap**2 * score[guess]
    start, end = (total(votes * side[guess]) / total(votes) for side in (start, end))

    # Soft-NMS: a proposal fades by its overlap with better ones.
    order = np.argsort(-expected_hits, kind="stable")
    start, end = start[order], end[order]
    with_better = np.tril(tiou(start[:, None], end[:, None], start, end), -1)
    fading = np.exp(-settings.soft_nms * (with_better**2).sum(axis=1))
    return start, end, expected_hits[order] * fading
