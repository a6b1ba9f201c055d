"""What pretraining overlap is worth: the paper's gap between splits, and the clean estimate."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from fpad_bench.metrics.bootstrap import class_shifts
from fpad_bench.metrics.intervals import Estimate, Sample, estimate
from fpad_bench.report.entries import Entry, leakage_status
from fpad_bench.report.experiments import Experiment
from fpad_bench.report.grouping import by_split, grouped
from fpad_bench.report.metric import EPISODE, POOLED, Metric
from fpad_bench.report.tables import ReportTable, Score
from fpad_bench.report.words import counted
from fpad_bench.results.result import Result
from fpad_bench.splits.families import family_of

METRICS = (POOLED, EPISODE)
RANDOM = "randomSplit"
_CONTROLLED = ("controlled_", "strict_", "paper_11_9")
_REPEAT = re.compile(r"[-_]seed\d+\b")


class Study(NamedTuple):
    """The experiments of one setting whose features come from one architecture."""

    title: str
    experiments: list[Experiment]

    def runs(self) -> Iterator[tuple[Experiment, Entry, list[Result]]]:
        """The seeds of each method, split and number of shots."""
        for experiment in self.experiments:
            for entry in (entry for entry in experiment.main_entries if not entry.blind):
                for keys in grouped(sorted(entry.runs), lambda key: key[:2]).values():
                    yield experiment, entry, entry.results(keys)


def studies_of(experiments: Sequence[Experiment]) -> list[Study]:
    groups: dict[object, Study] = {}
    for experiment in experiments:
        if features := experiment.features:
            network = features.name if features.backbone == "unknown" else features.backbone
            fresh = Study(experiment.conditions.describe(f"backbone: {network}"), [])
            groups.setdefault(
                (experiment.conditions, network, features.width), fresh
            ).experiments.append(experiment)
    return [
        s._replace(title=s.experiments[0].title) if len(s.experiments) == 1 else s
        for s in groups.values()
    ]


def is_repeat(experiment: Experiment) -> bool:
    """Features named `NAME-seedN` are one recipe, pretrained several times."""
    return bool(experiment.features and _REPEAT.search(experiment.features.name))


def gap_table(experiment: Experiment) -> ReportTable:
    rows = []
    for entry in experiment.main_entries:
        kinds = grouped(entry.runs, lambda key: (key.shots, family_of(key.split)))
        for (shots, kind), keys in sorted(kinds.items()):
            if kind.startswith(_CONTROLLED) and (shots, RANDOM) in kinds:
                random, other = entry.results(kinds[shots, RANDOM]), entry.results(keys)
                rows.append(
                    {"method": f"{entry.label}@{shots}", "random splits minus": kind}
                    | {"splits": f"{len(by_split(random))} and {len(by_split(other))}"}
                    | {metric.column: _gap(random, other, metric) for metric in METRICS}
                    | {"leakage": f"{leakage_status(random)} and {leakage_status(other)}"}
                )
    return ReportTable(
        "split_gap",
        f"{experiment.title}: random minus controlled splits",
        "The paper's gap, with 95% intervals over classes, query videos and seeds. It mixes "
        "leakage with how hard the classes are: blind's gap is difficulty alone.",
        rows,
    )


def _gap(first: list[Result], second: list[Result], metric: Metric) -> Estimate:
    def over_classes(results: list[Result]) -> Sample:
        values, replicates, _ = metric.sample(results)
        aps = [metric.by_class(result) for result in results]
        return Sample(values, replicates + list(map(class_shifts, aps)), len(aps[0]))

    return estimate(*(list(map(over_classes, by_split(side))) for side in (first, second)))


class _Arm(NamedTuple):
    """Backbones of one recipe: for each, its results by seed."""

    name: str
    seen: int
    backbones: list[list[Result]]

    def sample(self, metric: Metric, fingerprints: set[str], by_seed: bool) -> Sample:
        samples = [
            metric.sample([one for one in results if one.episodes.fingerprint in fingerprints])
            for results in self.backbones
        ]
        if by_seed:
            return samples[0]
        values, replicates, units = zip(*samples, strict=True)
        return Sample(np.mean(values, axis=1), np.mean(replicates, axis=1), min(units))


def backbone_table(study: Study) -> ReportTable:
    rows = []
    for members in grouped(study.runs(), lambda run: _pairing(run[2][0])).values():
        _, entry, (result, *_) = members[0]
        known = (run for run in members if run[2][0].leakage.status != "unknown")
        recipes = grouped(known, lambda run: _recipe(run[0], run[2][0]))
        arms = [_Arm(*recipe, [run[2] for run in own]) for recipe, own in recipes.items()]
        for first, second in combinations(sorted(arms, key=lambda arm: (-arm.seen, arm.name)), 2):
            if not second.seen and (contrast := _contrast(first, second)):
                episodes = {"method": f"{entry.label}@{result.episodes.shots}"}
                rows.append(episodes | {"split": result.split.name} | contrast)
    return ReportTable(
        "paired_backbones",
        f"{study.title}: the same episodes under two backbones",
        "Differences in mAP at tIoU 0.5, with 95% intervals over query videos and backbones. The "
        "second has seen no novel class; in a control, neither has. With one backbone a side, the "
        "interval is over seeds and leaves out the chance in pretraining.",
        rows,
    )


def _pairing(result: Result) -> object:
    return result.method.identity(), result.split.name, *result.split.base, result.episodes.shots


def _recipe(experiment: Experiment, result: Result) -> tuple[str, int]:
    return _REPEAT.sub("", experiment.features_name), len(result.leakage.overlapping)


def _contrast(first: _Arm, second: _Arm) -> dict[str, Any] | None:
    backbones = first.backbones + second.backbones
    shared = set.intersection(*({one.episodes.fingerprint for one in own} for own in backbones))
    if not shared:
        return None
    single, differences = len(backbones) == 2, {}
    for metric in METRICS:
        one, other = (arm.sample(metric, shared, single) for arm in (first, second))
        differences[metric] = estimate([one.minus(other)]) if single else estimate([one], [other])
    pooled = differences[POOLED]
    if first.seen:
        finding = "leak found" if pooled.low > 0 else "no leak found"
    else:
        finding = "control: they differ" if pooled.significant else "control: no difference found"
    return {
        "backbone": first.name,
        "minus": second.name,
        "novel classes seen": f"{first.seen} of {len(backbones[0][0].split.novel)}",
        "backbones": f"{len(first.backbones)} and {len(second.backbones)}",
        **{metric.column: difference for metric, difference in differences.items()},
        "finding": finding,
    }


def class_table(study: Study) -> ReportTable:
    rows = []
    for experiment, entry, results in study.runs():
        leakage, aps = results[0].leakage, [POOLED.by_class(result) for result in results]
        for name in sorted({name for own in aps for name in own}):
            rows.append(
                _naming(experiment, entry, results)
                | {"class": name, "to pretraining": leakage.relations.get(name, "unknown")}
                | {"to base": leakage.base_relations.get(name, "unknown")}
                | {"pooled AP @0.5": Score.of(own[name] for own in aps if name in own)}
                | {"over": counted(sum(name in own for own in aps), "seed")}
            )
    title = f"{study.title}: AP by each novel class's closest relation"
    return ReportTable("class_ap_by_relation", title, "± is the sample standard deviation.", rows)


def share_table(study: Study) -> ReportTable:
    rows = []
    for experiment, entry, results in study.runs():
        leakage, novel = results[0].leakage, len(results[0].split.novel)
        known = leakage.relations.keys() >= set(results[0].split.novel)
        near_base = sum(one != "none" for one in leakage.base_relations.values())
        rows.append(
            _naming(experiment, entry, results)
            | {"leakage": leakage.status}
            | {"overlap pretraining": Score(len(leakage.overlapping) / novel) if known else None}
            | {"overlap base": Score(near_base / novel)}
            | {metric.column: metric.spread(results) for metric in METRICS}
            | {"over": counted(len(results), "seed")}
        )
    return ReportTable(
        "map_by_overlap",
        f"{study.title}: mAP against the share of novel classes that overlap",
        "Where the pretraining is not wholly known there is no share, and nothing is plotted. ± is "
        "the sample standard deviation.",
        rows,
    )


def _naming(experiment: Experiment, entry: Entry, results: list[Result]) -> dict[str, Any]:
    return {
        "features": experiment.features_name,
        "method": entry.label,
        "shots": results[0].episodes.shots,
        "split": results[0].split.name,
    }
