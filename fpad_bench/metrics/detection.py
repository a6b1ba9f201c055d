"""mAP of plain detections, as the two official evaluators compute it."""

from collections.abc import Sequence

import numpy as np

from fpad_bench.common.hashing import mix
from fpad_bench.metrics.matching import match_activitynet, match_thumos14
from fpad_bench.metrics.precision import average_precision
from fpad_bench.metrics.ranking import best_first, kit_order
from fpad_bench.metrics.scores import THRESHOLDS, Scores
from fpad_bench.metrics.segments import Floats, Indices, Segments, overlapping_pairs
from fpad_bench.metrics.segments import tiou as overlap_of

RULES = {"activitynet": match_activitynet, "thumos14": match_thumos14}


def score_detections(
    truth: Segments,
    found: Segments,
    score: Floats,
    class_names: Sequence[str],
    tiou: Sequence[float] = THRESHOLDS,
    rule: str = "activitynet",
    ambiguous: Segments | None = None,
) -> Scores:
    """Labels index `class_names`; the mean is over the classes that have instances.

    Only the `thumos14` rule reads `ambiguous` (whatever its labels) and the order of the rows.
    """
    order = (kit_order if rule == "thumos14" else best_first)(found, score)
    counted = None
    if rule == "thumos14" and ambiguous is not None:
        counted = np.ones(len(order), bool)
        unlabelled = (side._replace(label=np.zeros_like(side.video)) for side in (ambiguous, found))
        counted[overlapping_pairs(*unlabelled)[1]] = False
    per_class = average_precision(
        RULES[rule](truth, found, order, tiou),
        order,
        found.label,
        np.bincount(truth.label, minlength=len(class_names)),
        len(tiou),
        interpolate=rule == "activitynet",
        counted=counted,
    )
    return Scores.of(tiou, np.nanmean(per_class, axis=0), class_names, per_class)


def tie_range(
    truth: Segments, found: Segments, score: Floats, tiou: Sequence[float], least: float
) -> tuple[Floats, Floats]:
    """The mAP under the `activitynet` rule when ties go worst first, and when they go best first.

    Both are NaN if too few detections are tied to move the mAP by `least`.
    """
    instances = np.bincount(truth.label, minlength=found.label.max(initial=0) + 1)
    ranked = np.sort(mix(found.label, (score + 0.0).view(np.uint64)))
    repeated = ranked[1:][ranked[1:] == ranked[:-1]]
    # A swap of two neighbours can change one hit, and the interpolated precision by as much.
    if 2 * len(repeated) < least * instances[instances > 0].min() * np.count_nonzero(instances):
        return np.full(len(tiou), np.nan), np.full(len(tiou), np.nan)
    t, f = overlapping_pairs(truth, found)
    fit = np.zeros(len(score))
    np.maximum.at(fit, f, overlap_of(truth.start[t], truth.end[t], found.start[f], found.end[f]))
    near = np.flatnonzero(fit >= min(tiou))

    def scored(merit: Floats) -> tuple[Floats, Indices]:
        order = best_first(found, score, merit)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        hits = match_activitynet(truth, found.take(near), np.argsort(ranks[near]), tiou)
        hits = hits._replace(found=near[hits.found])
        per_class = average_precision(hits, order, found.label, instances, len(tiou))
        return np.nanmean(per_class, axis=0), hits.found

    lowest, hit_rows = scored(1 - fit.clip(0, 1))
    return lowest, scored(np.bincount(hit_rows, minlength=len(score)) / len(tiou))[0]
