"""mAP of plain detections, as the two official evaluators compute it."""

from collections.abc import Sequence

import numpy as np

from fpad_bench.metrics.matching import Hits, match_activitynet, match_thumos14
from fpad_bench.metrics.precision import average_precision
from fpad_bench.metrics.ranking import best_first, kit_order
from fpad_bench.metrics.scores import THRESHOLDS, Scores
from fpad_bench.metrics.segments import Floats, Segments, overlapping_pairs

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
    return scores_and_hits(truth, found, score, class_names, tiou, rule, ambiguous)[0]


def scores_and_hits(
    truth: Segments,
    found: Segments,
    score: Floats,
    class_names: Sequence[str],
    tiou: Sequence[float],
    rule: str,
    ambiguous: Segments | None,
) -> tuple[Scores, Hits]:
    order = (kit_order if rule == "thumos14" else best_first)(found, score)
    counted = None
    if rule == "thumos14" and ambiguous is not None:
        counted = np.ones(len(order), bool)
        unlabelled = (side._replace(label=np.zeros_like(side.video)) for side in (ambiguous, found))
        counted[overlapping_pairs(*unlabelled)[1]] = False
    hits = RULES[rule](truth, found, order, tiou)
    per_class = average_precision(
        hits,
        order,
        found.label,
        np.bincount(truth.label, minlength=len(class_names)),
        len(tiou),
        interpolate=rule == "activitynet",
        counted=counted,
    )
    return Scores.of(tiou, np.nanmean(per_class, axis=0), class_names, per_class), hits
