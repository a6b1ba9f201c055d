"""Where a method's errors come from, after DETAD (Alwassel et al., 2018)."""

from collections.abc import Sequence

import msgspec
import numpy as np

from fpad_bench.metrics.episodes import MatchedEpisodes
from fpad_bench.metrics.ranking import places
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.metrics.segments import Floats, Indices, overlapping_pairs, tiou

KINDS = ("correct", "duplicate", "wrong_class", "bad_boundary", "background")
_NEAR = 0.1


class ErrorCounts(msgspec.Struct, frozen=True):
    """The first five sort each class's best detections, as many as it has instances.

    `missed` of the `instances` are hit by no detection, however low its score.
    """

    correct: int
    duplicate: int
    wrong_class: int
    bad_boundary: int
    background: int
    missed: int
    instances: int


def count_errors(matched: MatchedEpisodes, threshold: int) -> ErrorCounts:
    """`threshold` indexes THRESHOLDS."""
    best = np.flatnonzero(depths(matched) <= 1)
    kinds = np.bincount(kinds_of(matched, best, [threshold])[0], minlength=len(KINDS)).tolist()
    instances, hits = len(matched.truth.video), int((matched.hits.threshold == threshold).sum())
    return ErrorCounts(*kinds, instances - hits, instances)  # type: ignore[call-arg]


def depths(matched: MatchedEpisodes) -> Floats:
    """Each detection's place in its class, over the class's instances; infinite if it has none."""
    truth, offered = matched.truth, matched.offered
    found_class = offered[matched.found.video, matched.found.label]
    instances = np.bincount(offered[truth.video, truth.label], minlength=offered.max() + 1)
    with np.errstate(divide="ignore"):
        return places(matched.order, found_class) / instances[found_class]


def kinds_of(matched: MatchedEpisodes, rows: Indices, thresholds: Sequence[int]) -> list[Indices]:
    """For each of `thresholds`, which index THRESHOLDS, these detections' places in KINDS."""
    truth, found, hits = matched.truth, matched.found.take(rows), matched.hits
    t, f = overlapping_pairs(*(s._replace(label=np.zeros_like(s.label)) for s in (truth, found)))
    overlap = tiou(truth.start[t], truth.end[t], found.start[f], found.end[f])
    closest = np.zeros((2, len(rows)))
    np.maximum.at(closest, ((truth.label[t] != found.label[f]).astype(np.int64), f), overlap)
    own, other = closest

    def at(threshold: int) -> Indices:
        enough = THRESHOLDS[threshold]
        is_hit = np.isin(rows, hits.found[hits.threshold == threshold])
        tests = [is_hit, own >= enough, other >= enough, own >= _NEAR, other >= _NEAR]
        return np.select(tests, [0, 1, 2, 3, 2], 4)

    return [at(threshold) for threshold in thresholds]
