"""Precision and recall: as curves, and for groups of instances as in DETAD (Alwassel et al.)."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from fpad_bench.inspection.judged import OUTCOMES, Judged
from fpad_bench.metrics.ranking import places
from fpad_bench.metrics.segments import Floats, Indices
from fpad_bench.results.analysis import TIOU

CURVE_TIOU = (0.3, TIOU, 0.7)
CURVE_STEPS = 100
# DETAD's edges for THUMOS14 and for ActivityNet together, and one for very short instances.
_SECONDS = (1, 3, 6, 12, 18, 30, 60, 120, 180)
_COUNTS = (1, 4, 8, 40, 80)


class _Ranking(NamedTuple):
    """One class's hits, best first: their instances, and the false detections above each."""

    truth: Indices
    false_above: Indices


def curves(run: Judged) -> pd.DataFrame:
    """The best precision at each recall or beyond; 0 where that recall is never reached."""
    steps, parts = np.arange(1, CURVE_STEPS + 1), []
    for tiou in CURVE_TIOU:
        for label, ranking in _rankings(run, tiou).items():
            hits_needed = -(-steps * run.instances[label] // CURVE_STEPS)
            precision = np.append(_precision(ranking.false_above), 0)
            reached = precision[np.minimum(hits_needed, len(precision)) - 1]
            parts.append((run.record.classes[label], tiou, steps / CURVE_STEPS, reached))
    table = pd.DataFrame(parts, columns=["label", "tiou", "recall", "precision"])
    return table.explode(["recall", "precision"]).astype({"recall": float, "precision": float})


def by_length(run: Judged) -> pd.DataFrame:
    truth = run.record.truth
    names = [f"up to {_SECONDS[0]} s", *(f"{a} to {b} s" for a, b in pairwise(_SECONDS))]
    # Annotations are in milliseconds, and 4.4 - 1.4 must not come out above 3.
    group = np.searchsorted(_SECONDS, (truth.end - truth.start).round(3))
    return _by_group(run, group, [*names, f"over {_SECONDS[-1]} s"])


def by_count(run: Judged) -> pd.DataFrame:
    """By the number of instances of the same class in the video."""
    slot = run.record.truth.video * run.record.offered.shape[1] + run.record.truth.label
    names = ["1", *(f"{a + 1} to {b}" for a, b in pairwise(_COUNTS)), f"over {_COUNTS[-1]}"]
    return _by_group(run, np.searchsorted(_COUNTS, np.bincount(slot)[slot]), names)


def _by_group(run: Judged, group: Indices, names: Sequence[str]) -> pd.DataFrame:
    """A hit on another group's instance is ignored, and false detections count for every group."""
    rankings, scored = _rankings(run, TIOU), run.is_scored[run.truth_class]
    usual = run.instances[run.is_scored].mean()

    def areas(member: np.ndarray) -> Iterator[list[float]]:
        for label, count in zip(
            *np.unique(run.truth_class[member], return_counts=True), strict=True
        ):
            false_above = rankings[label].false_above[member[rankings[label].truth]]
            yield [_precision(false_above, worth).sum() / count for worth in (1, usual / count)]

    members = {"all": scored} | {names[n]: scored & (group == n) for n in np.unique(group[scored])}
    rows = [
        (
            name,
            member.sum(),
            len(np.unique(run.truth_class[member])),
            *np.mean(list(areas(member)), axis=0),
            np.mean(run.outcome[member] != OUTCOMES.index("missed")),
            np.mean(run.outcome[member] == OUTCOMES.index("correct")),
        )
        for name, member in members.items()
    ]
    columns = ["group", "instances", "classes", "ap", "normalised_ap", "recall", "top_recall"]
    return pd.DataFrame(rows, columns=columns)


def _rankings(run: Judged, tiou: float) -> dict[int, _Ranking]:
    """Of each class that has instances."""
    hits = run.hits_at(tiou)
    hit_class = run.found_class[hits.found]
    place = places(run.matched.order, run.found_class)[hits.found]
    rankings = {}
    for label in np.flatnonzero(run.instances).tolist():
        own = np.flatnonzero(hit_class == label)
        own = own[np.argsort(place[own])]
        rankings[label] = _Ranking(hits.truth[own], place[own] - np.arange(1, len(own) + 1))
    return rankings


def _precision(false_above: Indices, worth: float = 1) -> Floats:
    """Interpolated, at each hit, if a hit counts as `worth` detections."""
    right = worth * np.arange(1, len(false_above) + 1)
    return np.maximum.accumulate((right / (right + false_above))[::-1])[::-1]
