"""Pooled and episode mAP under resampling of the query videos."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.hashing import key, mix, name_keys
from fpad_bench.metrics.episodes import MatchedEpisodes
from fpad_bench.metrics.segments import Floats, Indices

REPLICATES = 1000
_POISSON_CDF = np.cumsum(np.exp(-1) / np.cumprod([1, *range(1, 12)]))
_BLOCK_VALUES = 1 << 18

Weights = NDArray[np.float32]


def resampling_weights(names: Sequence[str], replicates: int = REPLICATES) -> Weights:
    """[name, replicate]: how often each is drawn, Poisson with mean 1.

    A name's draws depend on nothing but the name, so the replicates of any two runs pair up.
    """
    keys = mix(mix(key("bootstrap"), np.arange(replicates)), name_keys(names)[:, None])
    return np.searchsorted(_POISSON_CDF, keys / 2.0**64).astype(np.float32)


def weighted_mean(values: Floats, weights: Weights) -> Floats:
    """One for each replicate; the plain mean where nothing was drawn."""
    drawn = weights.sum(axis=0)
    return np.where(drawn > 0, values @ weights / np.maximum(drawn, 1), values.mean())


def class_shifts(per_class: Mapping[str, float], replicates: int = REPLICATES) -> Floats:
    """How far the mean over classes moves in each replicate, if the classes are resampled too."""
    values = np.array(list(per_class.values()))
    weights = resampling_weights([f"class {name}" for name in per_class], replicates)
    return weighted_mean(values, weights) - values.mean()


def episode_replicates(
    matched: MatchedEpisodes, video: Indices, weights: Weights, *thresholds: int
) -> Floats:
    """`video` gives each episode its row of `weights`, and `thresholds` index THRESHOLDS."""
    by_slot = matched.slot_ap()[..., thresholds].mean(axis=-1)
    scored = ~np.isnan(by_slot).all(axis=1)
    by_episode = np.nanmean(by_slot[scored], axis=1)
    episodes = np.bincount(video[scored], minlength=len(weights))
    sums = np.bincount(video[scored], by_episode, len(weights))
    return weighted_mean(sums / np.maximum(episodes, 1), weights * episodes[:, None])


def pooled_replicates(
    matched: MatchedEpisodes, video: Indices, weights: Weights, *thresholds: int
) -> Floats:
    """The mean over `thresholds`, with each video's episodes repeated as often as it is drawn.

    A class that loses all its instances keeps its observed AP: to drop it would add the spread
    between classes, which are fixed.
    """
    found, truth, hits = matched.found, matched.truth, matched.hits
    is_hit = np.zeros((len(thresholds), len(matched.order)), bool)
    for row, threshold in zip(is_hit, thresholds, strict=True):
        row[hits.found[hits.threshold == threshold]] = True
    found_class = matched.offered[found.video, found.label][matched.order]
    truth_class = matched.offered[truth.video, truth.label]
    # The last column, of ones, gives the observed AP.
    weights = np.column_stack([weights, np.ones(len(weights), np.float32)])
    per_class = []
    for label in np.unique(truth_class):
        rows = matched.order[found_class == label]
        area = _mean_areas(video[found.video[rows]], is_hit[:, rows], weights)
        held = np.bincount(video[truth.video[truth_class == label]], minlength=len(weights))
        instances = held[held > 0] @ weights[held > 0]
        ap = area / np.maximum(instances, 1)
        per_class.append(np.where(instances > 0, ap, ap[-1])[:-1])
    return np.mean(per_class, axis=0)


def _mean_areas(video: Indices, is_hit: NDArray[np.bool_], weights: Weights) -> Floats:
    """For one ranking, the sum of interpolated precision over its hits, in each replicate.

    `is_hit` has a row for each threshold. They share the count of what stands before each hit.
    """
    area = np.zeros(weights.shape[1])
    at = np.flatnonzero(is_hit.any(axis=0))
    if not len(at):
        return area
    used, video = np.unique(video[: at[-1] + 1], return_inverse=True)
    weights = weights[used]
    next_hit = np.searchsorted(at, np.arange(len(video)))
    since_last_hit = np.bincount(next_hit * len(used) + video, minlength=len(at) * len(used))
    seen = since_last_hit.reshape(len(at), -1).cumsum(axis=0, dtype=np.float32)
    step = max(_BLOCK_VALUES // len(at), 1)
    for first in range(0, len(area), step):
        block = weights[:, first : first + step]
        before = np.maximum(seen @ block, 1)
        for own in is_hit[:, at]:
            gained = block[video[at[own]]]
            precision = gained.cumsum(axis=0) / before[own]
            interpolated = np.maximum.accumulate(precision[::-1], axis=0)[::-1]
            area[first : first + step] += (interpolated * gained).sum(axis=0, dtype=np.float64)
    return area / len(is_hit)
