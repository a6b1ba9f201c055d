"""Where a method's errors come from, after DETAD (Alwassel et al., 2018)."""

import msgspec
import numpy as np

from fpad_bench.metrics.episodes import MatchedEpisodes
from fpad_bench.metrics.ranking import places
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.metrics.segments import overlapping_pairs, tiou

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
    truth, offered = matched.truth, matched.offered
    found_class = offered[matched.found.video, matched.found.label]
    instances = np.bincount(offered[truth.video, truth.label], minlength=offered.max() + 1)
    best = np.flatnonzero(places(matched.order, found_class) <= instances[found_class])
    found = matched.found.take(best)

    t, f = overlapping_pairs(*(s._replace(label=np.zeros_like(s.label)) for s in (truth, found)))
    overlap = tiou(truth.start[t], truth.end[t], found.start[f], found.end[f])
    closest = np.zeros((2, len(best)))
    np.maximum.at(closest, ((truth.label[t] != found.label[f]).astype(np.int64), f), overlap)
    own, other = closest

    hits, enough = matched.hits.found[matched.hits.threshold == threshold], THRESHOLDS[threshold]
    tests = [np.isin(best, hits), own >= enough, other >= enough, own >= _NEAR, other >= _NEAR]
    kinds = np.bincount(np.select(tests, [0, 1, 2, 3, 2], 4), minlength=5).tolist()
    return ErrorCounts(*kinds, len(truth.video) - len(hits), len(truth.video))  # type: ignore[call-arg]
