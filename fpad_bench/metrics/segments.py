"""Labelled segments as columns, and how they overlap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]


class Segments(NamedTuple):
    """`video` and `label` count from 0.

    Number them by sorted name, not by first appearance: they enter the hash that orders equal
    scores, which must not depend on row order.
    """

    video: Indices
    label: Indices
    start: Floats
    end: Floats

    def take(self, rows: NDArray) -> "Segments":
        return Segments(*(column[rows] for column in self))


def tiou(start: NDArray, end: NDArray, other_start: NDArray, other_end: NDArray) -> NDArray:
    """Temporal intersection over union, broadcasting; 0 for segments that do not overlap."""
    shared = np.maximum(np.minimum(end, other_end) - np.maximum(start, other_start), 0)
    union = (end - start) + (other_end - other_start) - shared
    return shared / np.where(shared > 0, union, 1)


def overlapping_pairs(truth: Segments, found: Segments) -> tuple[Indices, Indices]:
    """Rows (of truth, of found) of each pair with one video and label that shares some time."""
    if not (len(truth.start) and len(found.start)):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    labels = max(truth.label.max(), found.label.max()) + 1
    first = min(truth.start.min(), truth.end.min())
    last = max(truth.start.max(), truth.end.max())
    span = 2 * (last - first) + 1

    # With each (video, label) on its own stretch of one axis, binary search finds the candidates.
    # Rounding is monotone, so it can only widen their range.
    def origin(segments: Segments) -> Floats:
        return (segments.video * labels + segments.label) * span

    starts = origin(truth) + truth.start
    order = np.argsort(starts)
    reach = np.maximum.accumulate((origin(truth) + truth.end)[order])
    found_origin = origin(found)
    low = np.searchsorted(reach, found_origin + found.start.clip(first, last), "left")
    high = np.searchsorted(starts[order], found_origin + found.end.clip(first, last), "right")
    counts = np.maximum(high - low, 0)
    found_rows = np.repeat(np.arange(len(counts)), counts)
    truth_rows = order[np.arange(len(found_rows)) + (low + counts - counts.cumsum())[found_rows]]
    shared = np.minimum(truth.end[truth_rows], found.end[found_rows]) > np.maximum(
        truth.start[truth_rows], found.start[found_rows]
    )
    return truth_rows[shared], found_rows[shared]
