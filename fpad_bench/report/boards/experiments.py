"""Sorting results into experiments. Only results of one experiment are compared or averaged."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fpad_bench.data.cards import CARDS
from fpad_bench.protocol.tracks import CUSTOM, TRACKS
from fpad_bench.report.boards.entries import Entry, entries_of, is_blind
from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.grouping import grouped
from fpad_bench.results.conditions import AVERAGES, Conditions, Facts, contradictions
from fpad_bench.results.result import FRAMES, Features, Result, Run


@dataclass(eq=False)
class Experiment:
    """Entries on the same features, where a RunKey means the same data for all of them.

    `facts` are what its runs must agree on. `suffix` tells it from another of the same title.
    The user's choice of entries and metrics, if any, is in `chosen_entries` and `chosen_metrics`.
    `newest` is each method's newest published revision.
    """

    conditions: Conditions
    features: Features | None
    published: Collection[Path] = ()
    suffix: str = ""
    runs: list[Run] = field(default_factory=list)
    facts: Facts = field(default_factory=dict)
    chosen_entries: list[Entry] | None = None
    chosen_metrics: Sequence[Metric] = ()
    marks_significance: bool = False
    newest: Mapping[str, int] = field(default_factory=dict)

    @property
    def features_name(self) -> str:
        return (self.features.name if self.features else "none") + self.suffix

    @property
    def input_name(self) -> str:
        """What its methods saw."""
        if not self.features:
            return f"no features{self.suffix}"
        return f"{self.features_name} features" if self.features != FRAMES else self.features_name

    @property
    def title(self) -> str:
        return self.conditions.describe(self.input_name)

    @cached_property
    def on_split(self) -> dict[str, Result]:
        """A result on each split, by the split's name."""
        return {run.result.split.name: run.result for run in self.runs}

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
        rules = self.conditions.rules
        return Metric(rules.metrics[0], rules.ranking_tiou(self.conditions.dataset))

    @property
    def metrics(self) -> list[Metric]:
        """The chosen ones, or the track's. A track's only metric is shown at each threshold too."""
        kinds, ranking = self.conditions.rules.metrics[1:], self.ranking
        own = [Metric(kind, ranking.tiou) for kind in kinds]
        own = own or [Metric(ranking.kind, (tiou,)) for tiou in ranking.tiou]
        chosen = [metric for metric in self.chosen_metrics if self._has(metric)]
        return list(dict.fromkeys(chosen or filter(self._has, [ranking, *own])))

    @property
    def all_metrics(self) -> list[Metric]:
        """`metrics`, and after them their usual averages unless the user has chosen."""
        kinds = [] if self.chosen_metrics else [metric.kind for metric in self.metrics]
        return list(dict.fromkeys(self.metrics + [Metric(k, t) for k in kinds for t in AVERAGES]))

    def newer_revision(self, entry: Entry) -> int | None:
        """The newest published revision of the entry's method, if the entry is of an older one."""
        method, newest = entry.method, self.newest.get(entry.method.name)
        return newest if newest and method.revision and method.revision < newest else None

    def earlier_revisions(self, entries: Iterable[Entry]) -> list[str]:
        """A sentence for each method that these entries hold at an earlier revision."""
        sentences = (
            f"These scores of {entry.method.name} are of revision {entry.method.revision}, and its "
            f"newest published revision is {newest}."
            for entry in entries
            if (newest := self.newer_revision(entry))
        )
        return list(dict.fromkeys(sentences))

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
    by_age = sorted((run.result for run in runs), key=lambda result: result.created)
    titles = {one.dataset: one.dataset_title for one in by_age if one.dataset_title}
    for run in runs:
        result, facts = run.result, run.result.data_facts
        conditions = result.conditions._replace(title=titles.get(result.dataset, ""))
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
            experiment.runs += _for_reference(experiment, published_runs)
    for same_title in grouped(experiments, lambda one: (one.conditions.track, one.title)).values():
        for number, experiment in enumerate(same_title, 1):
            is_published = experiment.runs[0].path in published
            if len(same_title) > 1 and not (number == 1 and is_published):
                experiment.suffix = f" #{number}"
            if missing := experiment.facts["missing"]:
                experiment.suffix += f" ({missing} videos missing)"
    return sorted(experiments, key=_shown_first)


def _for_reference(experiment: Experiment, published: Sequence[Run]) -> list[Run]:
    """The harness's runs to show with self-reported ones, on the same features and episodes."""
    held = {run.result.key[:2] for run in experiment.runs if not is_blind(run.result)}
    content = experiment.features and experiment.features.hash

    def fits(result: Result) -> bool:
        return (
            result.conditions == experiment.conditions._replace(self_reported=False, title="")
            and bool(content and result.features and result.features.hash == content)
            and result.key[:2] in held
            and not (
                result.method.varied_settings or contradictions(result.data_facts, experiment.facts)
            )
        )

    return [run for run in published if fits(run.result)]


def _shown_first(experiment: Experiment) -> tuple[object, ...]:
    """By track: real data first, then the published ones, then those with the most methods."""
    conditions = experiment.conditions
    return (
        [*TRACKS, CUSTOM].index(conditions.track),
        conditions[:3],
        bool(conditions.trained_on or conditions.shortened),
        experiment.features is None,
        not any(entry.published for entry in experiment.entries if not entry.blind),
        [*CARDS, conditions.dataset].index(conditions.dataset),
        -len(experiment.entries),
        conditions,
        experiment.features_name,
    )


def _fits(result: Result, conditions: Conditions, facts: Facts, experiment: Experiment) -> bool:
    conflicts = contradictions(facts, experiment.facts)
    if not is_blind(result):
        same = (experiment.conditions, _content(experiment.features))
        return not conflicts and same == (conditions, _content(result.features))
    if result.key in experiment.facts:
        conflicts.discard("missing")
    return not conflicts and experiment.conditions._replace(self_reported=False) == conditions


def _content(features: Features | None) -> object:
    return features and features.content
