"""The kinds of mAP that a result holds. Nothing here imports NumPy, so that `list` stays quick."""

from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from fpad_bench.common.declarations import Declarations

#: How many of an episode's detections count, unless its track says otherwise.
MOST_DETECTIONS = 300

#: A function, or its `module:name`.
Function = str | Callable[..., Any]
Side = Literal["novel", "base", "all"]


class MetricKind(Struct, frozen=True, kw_only=True):
    """One way to score a run's matched detections, at every tIoU threshold. Higher is better.

    Attributes:
        name: Its name in results, tables and `report --metrics`.
        meaning: Follows the name in a caption, as in "is pooled over short instances".
        per_class: Takes the `MatchedEpisodes` and the number of classes. Gives fractions as
            [class, threshold], NaN for a class without instances, or None if it does not apply.
        mean: Takes the `MatchedEpisodes` and gives one fraction for each threshold. By default,
            the mean over the classes.
        replicates: Gives bootstrap replicates, as `bootstrap.pooled_replicates` does. Only a
            metric that ranks needs them.
        side: For tracks that offer base classes too, the classes that it scores. Without it, the
            metric scores the novel classes, on every track.
    """

    name: str
    meaning: str
    per_class: Function
    mean: Function | None = None
    replicates: Function | None = None
    side: Side | None = None


POOLED = MetricKind(
    name="pooled",
    meaning="ranks all episodes' detections together, so naming an absent class is an error",
    per_class="fpad_bench.metrics.episodes:MatchedEpisodes.pooled_ap",
    replicates="fpad_bench.metrics.bootstrap:pooled_replicates",
)
EPISODE = MetricKind(
    name="episode",
    meaning="is the F-PAD paper's mean over episodes, where naming an absent class is free",
    per_class="fpad_bench.metrics.episodes:MatchedEpisodes.episode_ap",
    mean="fpad_bench.metrics.episodes:MatchedEpisodes.episode_map",
    replicates="fpad_bench.metrics.bootstrap:episode_replicates",
)
POSITIVES = MetricKind(
    name="positives",
    meaning="is pooled over the queries that hold the class",
    per_class="fpad_bench.metrics.episodes:MatchedEpisodes.positives_ap",
)
METRICS = Declarations("metric", [POOLED, EPISODE, POSITIVES])


def declare_metric(metric: MetricKind) -> MetricKind:
    """Have every later run of this process scored by `metric` too."""
    return METRICS.declare(metric)


def resolved(function: Function) -> Callable[..., Any]:
    from pkgutil import resolve_name

    return resolve_name(function) if isinstance(function, str) else function
