"""Which backbones' results belong together, and which of them ran the same episodes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fpad_bench.overlap.vocabularies import plain
from fpad_bench.report.boards.entries import Entry
from fpad_bench.report.boards.experiments import Experiment
from fpad_bench.report.boards.metric import EPISODE, Metric
from fpad_bench.report.grouping import grouped
from fpad_bench.report.leakage.own_studies import own_study_of
from fpad_bench.results.result import Features, Result

_REPEAT = re.compile(r"[-_]seed\d+\b")


class Seeds(NamedTuple):
    """The results of one method on one backbone, for one split and number of shots."""

    experiment: Experiment
    features: Features
    entry: Entry
    results: list[Result]

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def arm(self) -> str:
        return arm_of(self.experiment)

    @property
    def seen(self) -> frozenset[str]:
        return frozenset(self.first.leakage.overlapping)

    @property
    def fingerprints(self) -> set[str]:
        return {result.episodes.fingerprint for result in self.results}

    @property
    def has_lineage(self) -> bool:
        """Random weights have one too: the empty one."""
        return set(map(plain, self.features.pretrained_on)) != {"unknown"}

    @property
    def method_key(self) -> object:
        return self.first.method.identity(), self.first.episodes.shots

    @property
    def split_key(self) -> object:
        return self.first.split.name, *self.first.split.base


class Study(NamedTuple):
    """Experiments that differ only in their features."""

    title: str
    experiments: list[Experiment]

    @property
    def metrics(self) -> list[Metric]:
        return metrics_of(self.experiments[0])

    def seeds(self) -> Iterator[Seeds]:
        for experiment in self.experiments:
            for entry in experiment.main_entries:
                if experiment.features and not entry.blind:
                    for keys in grouped(sorted(entry.runs), lambda key: key[:2]).values():
                        yield Seeds(experiment, experiment.features, entry, entry.results(keys))


def metrics_of(experiment: Experiment) -> list[Metric]:
    """Those whose replicates a result keeps. The first decides a finding."""
    has_episode = EPISODE.kind in experiment.conditions.rules.metrics[1:]
    return [experiment.ranking, EPISODE] if has_episode else [experiment.ranking]


def arm_of(experiment: Experiment) -> str:
    """Features named `NAME-seedN` are one arm: the same pretraining, done several times."""
    return _REPEAT.sub("", experiment.features_name)


def is_repeat(experiment: Experiment) -> bool:
    return arm_of(experiment) != experiment.features_name


def network_of(features: Features | None) -> object:
    """Paired backbones share it."""
    return features and (
        features.name if features.backbone == "unknown" else features.backbone,
        features.width,
    )


def studies_of(experiments: Sequence[Experiment]) -> list[Study]:
    """Several arms of repeats of one network are a study, and so are all the other features.

    Runs on a split that was made for one study are not parted.
    """
    sighted = [one for one in experiments if one.features]
    studies = []
    for conditions, alike in grouped(sighted, lambda one: one.conditions).items():
        own = own_study_of([run for one in alike for run in one.runs])
        repeats = [] if own and own.split_hash else list(filter(is_repeat, alike))
        for paired in grouped(repeats, lambda one: network_of(one.features)).values():
            if len(set(map(arm_of, paired))) > 1 and (features := paired[0].features):
                studies.append(Study(conditions.describe(f"backbone: {features.backbone}"), paired))
                alike = [one for one in alike if one not in paired]
        if len(alike) > 1:
            studies.append(Study(conditions.describe("several backbones"), alike))
    return studies


def unseen_means(seeds: Sequence[Seeds]) -> str:
    """What can be said of the novel classes that these backbones are not known to overlap."""
    is_known = all(
        one.first.leakage.relations.keys() >= set(one.first.split.novel) for one in seeds
    )
    return "unseen" if is_known else "not known to be seen"
