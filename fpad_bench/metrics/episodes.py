"""The protocol's two metrics. Here a segment's `video` is its episode, and `label` its slot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from fpad_bench.metrics.matching import Hits, match_activitynet
from fpad_bench.metrics.precision import average_precision
from fpad_bench.metrics.ranking import best_first, places
from fpad_bench.metrics.scores import THRESHOLDS, Scores
from fpad_bench.metrics.segments import Floats, Indices, Segments

MOST_DETECTIONS = 300


class Metrics(msgspec.Struct, frozen=True, omit_defaults=True):
    """`positives` is pooled mAP without the episodes whose query holds none of their classes."""

    pooled: Scores
    episode: Scores
    positives: Scores | None = None


class Predictions(NamedTuple):
    found: Segments
    score: Floats


def best_of_each_episode(
    predictions: Predictions, most: int | None = MOST_DETECTIONS
) -> Predictions:
    """The detections that count."""
    found, score = predictions
    if most is None or np.bincount(found.video).max(initial=0) <= most:
        return predictions
    kept = places(best_first(found, score), found.video) <= most
    return Predictions(found.take(kept), score[kept])


@dataclass(frozen=True)
class MatchedEpisodes:
    """Detections matched once, for both metrics and for any statistic built on them.

    `offered[episode, slot]` is the class behind a slot; `order` ranks the rows of `found`.
    """

    offered: Indices
    truth: Segments
    found: Segments
    order: Indices
    hits: Hits

    def pooled_ap(self, classes: int) -> Floats:
        """[class, threshold], each class ranked over all episodes that offered it."""
        return self._ap(self.offered, classes)

    def positives_ap(self, classes: int) -> Floats:
        """The same over only the episodes whose query holds one of their classes."""
        holds = np.bincount(self.truth.video, minlength=len(self.offered)) > 0
        return self._ap(np.where(holds[:, None], self.offered, classes), classes + 1)[:classes]

    def slot_ap(self) -> Floats:
        """[episode, slot, threshold]; NaN where the query does not hold the slot's class."""
        slots = np.arange(self.offered.size).reshape(self.offered.shape)
        return self._ap(slots, slots.size).reshape(*slots.shape, -1)

    def _ap(self, ranking: Indices, rankings: int) -> Floats:
        instances = np.bincount(ranking[self.truth.video, self.truth.label], minlength=rankings)
        of_found = ranking.ravel()[self.found.video * ranking.shape[1] + self.found.label]
        return average_precision(self.hits, self.order, of_found, instances, len(THRESHOLDS))


def match_episodes(offered: Indices, truth: Segments, predictions: Predictions) -> MatchedEpisodes:
    found, score = predictions
    order = best_first(found, score)
    hits = match_activitynet(truth, found, order, THRESHOLDS)
    return MatchedEpisodes(offered, truth, found, order, hits)


def episode_metrics(
    offered: Indices,
    truth: Segments,
    predictions: Predictions,
    class_names: Sequence[str],
    most: int | None = MOST_DETECTIONS,
) -> Metrics:
    counted = best_of_each_episode(predictions, most)
    return score_matched(match_episodes(offered, truth, counted), class_names)


def score_matched(matched: MatchedEpisodes, class_names: Sequence[str]) -> Metrics:
    offered, pooled = matched.offered, matched.pooled_ap(len(class_names))
    by_slot = matched.slot_ap()
    present = ~np.isnan(by_slot[..., 0])
    by_episode = np.nanmean(by_slot[present.any(axis=1)], axis=1)
    by_class = np.zeros_like(pooled)
    np.add.at(by_class, offered[present], by_slot[present])
    times_present = np.bincount(offered[present], minlength=len(class_names))
    by_class /= np.where(times_present > 0, times_present, np.nan)[:, None]
    positives = None
    if not present.any(axis=1).all():
        alone = matched.positives_ap(len(class_names))
        positives = Scores.of(THRESHOLDS, np.nanmean(alone, axis=0), class_names, alone)
    return Metrics(
        positives=positives,
        pooled=Scores.of(THRESHOLDS, np.nanmean(pooled, axis=0), class_names, pooled),
        episode=Scores.of(THRESHOLDS, by_episode.mean(axis=0), class_names, by_class),
    )
