"""Scoring episodes. Here a segment's `video` is its episode, and `label` its slot."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from fpad_bench.metrics.kinds import METRICS, MOST_DETECTIONS, Side, resolved
from fpad_bench.metrics.matching import Hits, match_activitynet
from fpad_bench.metrics.precision import average_precision
from fpad_bench.metrics.ranking import best_first, places
from fpad_bench.metrics.scores import THRESHOLDS, Scores
from fpad_bench.metrics.segments import Floats, Indices, Segments


class Metrics(msgspec.Struct, frozen=True, omit_defaults=True):
    """Scores by the name of their metric: `metrics["pooled"]` finds any of them."""

    pooled: Scores
    episode: Scores
    positives: Scores | None = None
    others: dict[str, Scores] = {}

    @classmethod
    def of(cls, named: Mapping[str, Scores]) -> "Metrics":
        own = {name: named[name] for name in cls.__struct_fields__[:-1] if name in named}
        return cls(**own, others={name: one for name, one in named.items() if name not in own})

    @property
    def named(self) -> dict[str, Scores]:
        own = {name: getattr(self, name) for name in self.__struct_fields__[:-1]}
        return {name: one for name, one in own.items() if one} | self.others

    def __getitem__(self, name: str) -> Scores:
        return self.named[name]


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
    """Detections matched once, for every metric and for any statistic built on them.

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

    def positives_ap(self, classes: int) -> Floats | None:
        """The same without the episodes whose query holds none of their classes, if any."""
        holds = np.bincount(self.truth.video, minlength=len(self.offered)) > 0
        if holds.all():
            return None
        return self._ap(np.where(holds[:, None], self.offered, classes), classes + 1)[:classes]

    def episode_ap(self, classes: int) -> Floats:
        """[class, threshold], the mean over the episodes whose query holds the class."""
        present = ~np.isnan(self._by_slot[..., 0])
        sums = np.zeros((classes, len(THRESHOLDS)))
        np.add.at(sums, self.offered[present], self._by_slot[present])
        times = np.bincount(self.offered[present], minlength=classes)
        return sums / np.where(times > 0, times, np.nan)[:, None]

    def episode_map(self) -> Floats:
        """[threshold], the mean over the episodes whose query holds any of their classes."""
        scored = ~np.isnan(self._by_slot[..., 0]).all(axis=1)
        return np.nanmean(self._by_slot[scored], axis=1).mean(axis=0)

    def slot_ap(self) -> Floats:
        """[episode, slot, threshold]; NaN where the query does not hold the slot's class."""
        return self._by_slot

    @cached_property
    def _by_slot(self) -> Floats:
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


#: Under None are the novel classes. The other keys are there only if base classes are offered.
Sides = Mapping[Side | None, MatchedEpisodes]


def match_sides(
    offered: Indices, truth: Segments, predictions: Predictions, is_base: Sequence[bool]
) -> Sides:
    """`is_base` has a value for each class."""
    every = match_episodes(offered, truth, predictions)
    if not any(is_base):
        return {None: every}

    def only(wanted: bool) -> MatchedEpisodes:
        found, score = predictions
        slots = np.array(is_base)[offered] == wanted
        kept = slots[found.video, found.label]
        own = truth.take(slots[truth.video, truth.label])
        return match_episodes(offered, own, Predictions(found.take(kept), score[kept]))

    novel = only(False)
    sides: dict[Side | None, MatchedEpisodes] = {None: novel, "novel": novel, "all": every}
    return sides | ({"base": only(True)} if len(novel.truth.video) < len(truth.video) else {})


def episode_metrics(
    offered: Indices,
    truth: Segments,
    predictions: Predictions,
    class_names: Sequence[str],
    most: int | None = MOST_DETECTIONS,
    base: Collection[str] = (),
) -> Metrics:
    """`base` are those of the classes that are not novel."""
    counted = best_of_each_episode(predictions, most)
    sides = match_sides(offered, truth, counted, [name in base for name in class_names])
    return score_sides(sides, class_names)


def score_sides(sides: Sides, class_names: Sequence[str]) -> Metrics:
    """By every declared metric that applies."""
    named = {}
    for kind in (kind for kind in METRICS.values() if kind.side in sides):
        matched = sides[kind.side]
        per_class = resolved(kind.per_class)(matched, len(class_names))
        if per_class is not None and not np.isnan(per_class).all():
            mean = resolved(kind.mean)(matched) if kind.mean else np.nanmean(per_class, axis=0)
            named[kind.name] = Scores.of(THRESHOLDS, mean, class_names, per_class)
    return Metrics.of(named)
