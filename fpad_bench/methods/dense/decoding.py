"""From a segment and a score at every cell to detections."""

import numpy as np
from numpy.typing import NDArray

from fpad_bench.methods.dense.settings import DenseSettings
from fpad_bench.methods.parts.suppression import suppress_by_label
from fpad_bench.metrics.segments import Floats, tiou


def decode(start: NDArray, end: NDArray, score: NDArray, settings: DenseSettings) -> Floats:
    """Each array is [ways, cells]."""
    cells = score.shape[1]
    start, end, score = start.ravel(), end.ravel(), score.ravel()
    count = min(settings.candidates, len(score))
    best = np.argpartition(-score, count - 1)[:count]
    segments = np.column_stack([start[best], end[best]])
    kept = best[suppress_by_label(segments, best // cells, score[best], settings.nms)]
    start, end, label = start[kept], end[kept], kept // cells

    # Soft-NMS: a row fades by its overlap with the better rows of its label.
    better, worse = np.nonzero(
        (label[:, None] == label) & (start[:, None] < end) & (end[:, None] > start)
    )
    better, worse = better[better < worse], worse[better < worse]
    overlap = tiou(start[better], end[better], start[worse], end[worse])
    fading = np.exp(-settings.soft_nms * np.bincount(worse, overlap**2, len(kept)))
    return np.column_stack([start, end, label, score[kept] * fading])
