"""How far the order of equal scores can move the mAP under the `activitynet` rule."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.hashing import mix
from fpad_bench.metrics.matching import Hits, match_activitynet, ranks_in
from fpad_bench.metrics.precision import average_precision
from fpad_bench.metrics.ranking import best_first
from fpad_bench.metrics.segments import Floats, Indices, Segments, overlapping_pairs, tiou


def tie_range(
    truth: Segments,
    found: Segments,
    score: Floats,
    hits: Hits,
    thresholds: Sequence[float],
    least: float,
) -> tuple[Floats, Floats] | None:
    """The mAP when ties go worst first, and when they go best first. `hits` are of any order.

    None if too few detections are tied to move the mAP by `least`.
    """
    instances = np.bincount(truth.label, minlength=found.label.max(initial=0) + 1)
    in_class = mix(found.label, (score + 0.0).view(np.uint64))
    # One swap changes one hit's precision, and the interpolated precision by at most as much.
    fewest = instances[instances > 0].min() * np.count_nonzero(instances)
    if 2 * len(_repeats(in_class)) < least * fewest:
        return None

    # Only where a hit is tied within its own video can another order match other detections.
    in_video = mix(in_class, found.video)
    share = np.bincount(hits.found, minlength=len(score)) / len(thresholds)
    hit_rows = np.flatnonzero(share)
    tied = hit_rows[np.isin(in_video[hit_rows], _repeats(in_video))]
    contested = np.isin(found.video, found.video[tied])
    rows = np.flatnonzero(contested)
    rivals, settled = found.take(rows), Hits(*(side[~contested[hits.found]] for side in hits))

    def scored(merit: Floats) -> tuple[Floats, Indices]:
        order = best_first(found, score, merit)
        new = match_activitynet(truth, rivals, np.argsort(ranks_in(order)[rows]), thresholds)
        new = new._replace(found=rows[new.found])
        every = Hits(*map(np.concatenate, zip(settled, new, strict=True)))
        per_class = average_precision(every, order, found.label, instances, len(thresholds))
        return np.nanmean(per_class, axis=0), every.found

    t, f = overlapping_pairs(truth, rivals)
    fit = tiou(truth.start[t], truth.end[t], rivals.start[f], rivals.end[f])
    worth = np.where(contested, 0, share)
    np.maximum.at(worth, rows[f], fit.clip(0, 1))
    lowest, hit_rows = scored(1 - worth)
    return lowest, scored(np.bincount(hit_rows, minlength=len(score)) / len(thresholds))[0]


def _repeats(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    ranked = np.sort(keys)
    return ranked[1:][ranked[1:] == ranked[:-1]]
