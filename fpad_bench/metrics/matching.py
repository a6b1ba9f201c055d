"""Which detections are hits, for all videos, classes and thresholds at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fpad_bench.metrics.segments import Indices, Segments, overlapping_pairs, tiou


class Hits(NamedTuple):
    """One row a match: the index of its threshold, and its rows in the truth and the detections."""

    threshold: Indices
    truth: Indices
    found: Indices


def match_activitynet(
    truth: Segments, found: Segments, order: Indices, thresholds: Sequence[float]
) -> Hits:
    """Detections in `order` each take the free instance of highest tIoU, if that is enough."""
    t, f = overlapping_pairs(truth, found)
    overlap = tiou(truth.start[t], truth.end[t], found.start[f], found.end[f])
    near = np.flatnonzero(overlap >= min(thresholds))
    t, f, overlap = t[near], f[near], overlap[near]
    # Of two instances that fit equally, the earlier one wins, whatever their row order.
    by_time = ranks_in(np.lexsort((truth.end, truth.start)))
    # Sorts by one integer key are several times faster than one sort by four keys.
    by_fit = np.unique(-overlap, return_inverse=True)[1] * len(by_time) + by_time[t]
    pairs = np.argsort(ranks_in(order)[f] * len(f) + ranks_in(np.argsort(by_fit)))
    return _greedy(t[pairs], f[pairs], overlap[pairs] >= np.c_[list(thresholds)])


def match_thumos14(
    truth: Segments, found: Segments, order: Indices, thresholds: Sequence[float]
) -> Hits:
    """Instances in row order each take the free detection that fits best, whatever its score."""
    t, f = overlapping_pairs(truth, found)
    starts, ends = (truth.start[t], found.start[f]), (truth.end[t], found.end[f])
    # The kit's own formula: it rounds differently from `tiou`, which matters at a threshold.
    overlap = (np.minimum(*ends) - np.maximum(*starts)) / (np.maximum(*ends) - np.minimum(*starts))
    pairs = np.lexsort((ranks_in(order)[f], -overlap, t))
    return _greedy(t[pairs], f[pairs], overlap[pairs] > np.c_[list(thresholds)])


def ranks_in(order: Indices) -> Indices:
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return ranks


def _greedy(truth_rows: Indices, found_rows: Indices, allowed: np.ndarray) -> Hits:
    """Take pairs in the given order while both sides are free, for each row of `allowed`.

    A pair that comes first for both of its sides is taken whatever happens elsewhere, so each
    round settles all such pairs together.
    """
    threshold, pair = np.nonzero(allowed)
    sides = []
    for rows in (truth_rows, found_rows):
        distinct, compact = np.unique(rows, return_inverse=True)
        sides.append(threshold * len(distinct) + compact[pair])
    taken = np.zeros(len(pair), bool)
    waiting = np.arange(len(pair))
    marks = [np.empty(side.max(initial=0) + 1, np.int64) for side in sides]
    while len(waiting):
        ends = [side[waiting] for side in sides]
        leads = np.ones(len(waiting), bool)
        for end, mark in zip(ends, marks, strict=True):
            mark[end] = len(pair)
            np.minimum.at(mark, end, waiting)
            leads &= mark[end] == waiting
        taken[waiting[leads]] = True
        waiting = waiting[~(taken[marks[0][ends[0]]] | taken[marks[1][ends[1]]])]
    return Hits(threshold[taken], truth_rows[pair[taken]], found_rows[pair[taken]])
