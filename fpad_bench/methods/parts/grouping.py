"""From scores for each frame to segments."""

import numpy as np
from numpy.typing import NDArray

from fpad_bench.methods.configs import Count, Share, Weight
from fpad_bench.methods.parts.learned_settings import LearnedSettings
from fpad_bench.methods.parts.suppression import detections
from fpad_bench.metrics.segments import Floats

_CANDIDATES = 2000


class FrameSettings(LearnedSettings, kw_only=True):
    levels: Count
    contrast: Weight
    length_weight: Weight
    nms: Share


def group_frames(
    scores: NDArray, frame_seconds: float, typical: NDArray, settings: FrameSettings
) -> Floats:
    """Detections from [ways, frames] scores: the runs above each of `levels` thresholds.

    A run scores its mean, minus `contrast` times the mean of a quarter of its length on either
    side. It loses more, the further its length is from its class's `typical` seconds.
    """
    frames = scores.shape[1]
    low, high = scores.min(axis=1), scores.max(axis=1)
    thresholds = low + np.arange(settings.levels)[:, None] / settings.levels * (high - low)
    above = scores >= thresholds[..., None]
    _, label, edge = np.nonzero(np.diff(above, prepend=False, append=False))
    runs = np.unique((label[::2] * (frames + 1) + edge[::2]) * (frames + 1) + edge[1::2])
    label, first, last = np.unravel_index(runs, (len(scores), frames + 1, frames + 1))

    sums = np.pad(scores, ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.float64)
    reach = np.maximum((last - first) // 4, 1)
    before, after = np.maximum(first - reach, 0), np.minimum(last + reach, frames)
    inside = sums[label, last] - sums[label, first]
    outside = sums[label, after] - sums[label, before] - inside
    around = outside / np.maximum(after - before - (last - first), 1)
    score = inside / (last - first) - settings.contrast * around
    score -= settings.length_weight * np.log((last - first) * frame_seconds / typical[label]) ** 2
    best = np.argsort(-score, kind="stable")[:_CANDIDATES]
    segments = np.column_stack([first, last])[best] * frame_seconds
    return detections(segments, label[best], score[best], settings.nms)
