"""Sorting results into experiments. Only results of one experiment are compared or averaged."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fpad_bench.metrics.scores import THUMOS14_TIOU
from fpad_bench.protocol.tracks import CUSTOM, TRACKS, Track, find_track
from fpad_bench.report.boards.entries import Entry, RunKey, entries_of, is_blind
from fpad_bench.report.boards.metric import ACTIVITYNET_TIOU, Metric
from fpad_bench.report.grouping import grouped
from fpad_bench.results.result import Features, Result, Run, contradictions

_TITLES = {
    "thumos14": "THUMOS14",
    "activitynet12": "ActivityNet 1.2",
    "activitynet13": "ActivityNet 1.3",
}


class Conditions(NamedTuple):
    """What must be equal for any comparison. Real test results sort first.

    `track` may be "custom", and `drawn_as` is always a declared one. The counts are 0 where the
    split decides them.
    """

    synthetic: bool
    development: bool
    self_reported: bool
    track: str
    drawn_as: str
    dataset: str
    protocol_version: int
    ways: int
    episodes: int
    negatives: int

    @classmethod
    def of(cls, result: Result) -> "Conditions":
        spec = result.episodes
        kinds = result.synthetic, spec.queries == "training", result.origin != "harness"
        tracks = result.track, spec.track
        counts = (spec.ways, spec.count) if find_track(spec.track).ways else (0, 0)
        return cls(
            *kinds, *tracks, result.dataset, result.protocol_version, *counts, spec.negatives
        )

    @property
    def rules(self) -> Track:
        """The track that says what ranks, and which seeds an entry should have."""
        return find_track(self.drawn_as)

    @property
    def dataset_name(self) -> str:
        name = _TITLES.get(self.dataset, self.dataset)
        return f"{name} (synthetic)" if self.synthetic else name

    @property
    def episodes_name(self) -> str:
        kind = "development" if self.development else "test"
        parts = [f"{self.episodes:,} {self.ways}-way {kind} episodes"]
        if not self.ways:
            parts = [f"zero-shot on {kind} videos"]
        if self.negatives:
            parts[0] += f" and {self.negatives:,} negatives"
        if self.protocol_version != 1:
            parts.append(f"protocol {self.protocol_version}")
        if self.self_reported:
            parts.append("self-reported")
        return ", ".join(parts)

    @property
    def short_name(self) -> str:
        """What tells it from the others of its track and data set."""
        if self.track == CUSTOM or self.protocol_version != 1:
            return self.episodes_name
        if self.self_reported:
            return "self-reported development" if self.development else "self-reported"
        return "development" if self.development else "test"

    def describe(self, features: str) -> str:
        return f"{self.dataset_name}, {features}, {self.episodes_name}"


@dataclass(eq=False)
class Experiment:
    """Entries on the same features, where a RunKey means the same data for all of them.

    `facts` are what its runs must agree on. `edition` tells it from another of the same title.
    The user's choice of entries and metrics, if any, is in `chosen_entries` and `chosen_metrics`.
    """

    conditions: Conditions
    features: Features | None
    published: Collection[Path] = ()
    edition: str = ""
    runs: list[Run] = field(default_factory=list)
    facts: dict[object, object] = field(default_factory=dict)
    chosen_entries: list[Entry] | None = None
    chosen_metrics: Sequence[Metric] = ()

    @property
    def features_name(self) -> str:
        return (self.features.name if self.features else "none") + self.edition

    @property
    def title(self) -> str:
        used = f"{self.features_name} features" if self.features else f"no features{self.edition}"
        return self.conditions.describe(used)

    @cached_property
    def entries(self) -> list[Entry]:
        return entries_of(self.runs, self.published)

    @property
    def main_entries(self) -> list[Entry]:
        """Those for a paper's tables and figures: the chosen ones, or all but the variants."""
        if self.chosen_entries is not None:
            return self.chosen_entries
        return [entry for entry in self.entries if not entry.varies(self.entries)]

    @property
    def ranking(self) -> Metric:
        return Metric("pooled", self.conditions.rules.ranking_tiou(self.conditions.dataset))

    @property
    def metrics(self) -> list[Metric]:
        """The chosen ones, or the one that ranks and those that the track shows beside it."""
        beside, ranking = self.conditions.rules.beside, self.ranking
        if beside == "thresholds":
            own = [Metric("pooled", (tiou,)) for tiou in ranking.tiou]
        else:
            own = [Metric(beside)]
        chosen = [metric for metric in self.chosen_metrics if self._has(metric)]
        return list(dict.fromkeys(chosen or filter(self._has, [ranking, *own])))

    @property
    def all_metrics(self) -> list[Metric]:
        """`metrics`, and after them their usual averages unless the user has chosen."""
        kinds = [] if self.chosen_metrics else [metric.kind for metric in self.metrics]
        averages = THUMOS14_TIOU, ACTIVITYNET_TIOU
        return list(dict.fromkeys(self.metrics + [Metric(k, t) for k in kinds for t in averages]))

    def _has(self, metric: Metric) -> bool:
        return any(metric.scores(run.result) for run in self.runs)


def experiments_of(runs: Iterable[Run], published: Collection[Path] = ()) -> list[Experiment]:
    """A blind result joins every experiment whose episodes it shares.

    `published` are the paths of those runs that come with the package.
    """

    def order(run: Run) -> tuple[object, ...]:
        result, is_own = run.result, run.path not in published
        return is_blind(result), is_own, result.episodes.missing_videos, result.created, result.id

    experiments: list[Experiment] = []
    runs = sorted(runs, key=order)
    published_runs = [run for run in runs if run.path in published and not is_blind(run.result)]
    for run in runs:
        result, conditions, facts = run.result, Conditions.of(run.result), run.result.data_facts
        homes = [one for one in experiments if _fits(result, conditions, facts, one)]
        homes = homes if is_blind(result) else homes[:1]
        if not any(home.conditions == conditions for home in homes):
            experiments.append(Experiment(conditions, result.features, published))
            homes.append(experiments[-1])
        for home in homes:
            home.runs.append(run)
            home.facts = facts | home.facts
    for experiment in experiments:
        if experiment.conditions.self_reported:
            experiment.runs += _published_guests(experiment, published_runs)
    for namesakes in grouped(experiments, lambda one: (one.conditions.track, one.title)).values():
        for number, experiment in enumerate(namesakes, 1):
            is_published = experiment.runs[0].path in published
            if len(namesakes) > 1 and not (number == 1 and is_published):
                experiment.edition = f" #{number}"
            if missing := experiment.facts["missing"]:
                experiment.edition += f" ({missing} videos missing)"
    return sorted(experiments, key=_shown_first)


def _published_guests(experiment: Experiment, published: Sequence[Run]) -> list[Run]:
    """The harness's runs to show beside self-reported ones, on the same features and episodes."""
    held = {RunKey.of(run.result)[:2] for run in experiment.runs if not is_blind(run.result)}
    content = experiment.features and experiment.features.hash

    def is_guest(result: Result) -> bool:
        return (
            Conditions.of(result) == experiment.conditions._replace(self_reported=False)
            and bool(content and result.features and result.features.hash == content)
            and RunKey.of(result)[:2] in held
            and not (
                result.method.changed_settings
                or contradictions(result.data_facts, experiment.facts)
            )
        )

    return [run for run in published if is_guest(run.result)]


def _shown_first(experiment: Experiment) -> tuple[object, ...]:
    """By track: real data first, then the published ones, then those with the most methods."""
    conditions = experiment.conditions
    return (
        [*TRACKS, CUSTOM].index(conditions.track),
        conditions[:3],
        experiment.features is None,
        not any(entry.published for entry in experiment.entries if not entry.blind),
        -len(experiment.entries),
        conditions,
        experiment.features_name,
    )


def _fits(
    result: Result, conditions: Conditions, facts: dict[object, object], experiment: Experiment
) -> bool:
    conflicts = contradictions(facts, experiment.facts)
    if not is_blind(result):
        same = (experiment.conditions, _content(experiment.features))
        return not conflicts and same == (conditions, _content(result.features))
    if RunKey.of(result) in experiment.facts:
        conflicts.discard("missing")
    return not conflicts and experiment.conditions._replace(self_reported=False) == conditions


def _content(features: Features | None) -> object:
    return features and (features.hash or features.name, features.backbone, features.pretrained_on)
