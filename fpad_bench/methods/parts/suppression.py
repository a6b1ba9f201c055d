"""Non-maximum suppression of segments, and the detection rows that come out of it."""

import numpy as np
from numpy.typing import NDArray

from fpad_bench.metrics.episodes import MOST_DETECTIONS
from fpad_bench.metrics.segments import Floats, Indices

_BLOCK = 256


def suppress(segments: NDArray, score: NDArray, threshold: float, most: int) -> Indices:
    """Rows kept by greedy NMS, best first: a tIoU over `threshold` with a kept row drops a row."""
    order = np.argsort(-score, kind="stable")
    start, end = segments[order].T
    # tIoU > t, rearranged into comparisons between values of one segment each.
    length = end - start
    sides = (length, threshold * length), (end + threshold * start, start + threshold * end)

    def clashes(rows: Indices, others: Indices) -> NDArray[np.bool_]:
        clash = np.ones((len(rows), len(others)), bool)
        for upper, lower in sides:
            clash &= upper[rows][:, None] > lower[others]
            clash &= lower[rows][:, None] < upper[others]
        return clash

    kept: list[int] = []
    for first in range(0, len(order), _BLOCK):
        block = np.arange(first, min(first + _BLOCK, len(order)))
        if kept:
            block = block[~clashes(block, np.array(kept)).any(axis=1)]
        masks = np.packbits(clashes(block, block), axis=1, bitorder="little")
        dropped = 0
        for place, row in enumerate(block.tolist()):
            if not dropped >> place & 1:
                kept.append(row)
                dropped |= int.from_bytes(masks[place].tobytes(), "little")
        if len(kept) >= most:
            break
    return order[kept[:most]]


def suppress_by_label(
    segments: NDArray, label: NDArray, score: NDArray, threshold: float, most: int = MOST_DETECTIONS
) -> Indices:
    """The rows that can count in an episode, after NMS within each label."""
    apart = segments + (label * (2 * float(np.abs(segments).max(initial=0)) + 1))[:, None]
    return suppress(apart, score, threshold, most)


def detections(
    segments: NDArray, label: NDArray, score: NDArray, threshold: float, most: int = MOST_DETECTIONS
) -> Floats:
    """Those rows, as (start, end, label, score)."""
    kept = suppress_by_label(segments, label, score, threshold, most)
    return np.column_stack([segments[kept], label[kept], score[kept]])
