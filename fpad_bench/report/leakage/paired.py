"""Paired backbones: those of one network, which differ only in the classes of their pretraining."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from fpad_bench.metrics.intervals import Estimate, Sample, estimate
from fpad_bench.protocol.leakage import unlisted
from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.grouping import grouped
from fpad_bench.report.leakage.study import Seeds, Study, network_of, unseen_means
from fpad_bench.report.tables import ReportTable, Rows, Score
from fpad_bench.report.words import counted

SEEN = "novel classes seen"
SEEN_LATER = "novel classes seen in added pretraining"
_FEWEST_SHARES = 3

#: The backbones of one arm.
Arm = list[Seeds]


def pairing_key(seeds: Seeds) -> object:
    """A pair may share pretraining that has no class list, but may not differ in it."""
    return network_of(seeds.features), unlisted(seeds.first.leakage, seeds.first.lineage)


def _families(study: Study) -> list[list[Arm]]:
    """The arms of each network under one method and split. Those that saw most come first."""
    known = (one for one in study.seeds() if one.has_lineage)
    families = grouped(known, lambda one: (one.method_key, one.split_key, pairing_key(one)))
    by_arm = (grouped(own, lambda one: (-len(one.seen), one.arm)) for own in families.values())
    return [[arms[key] for key in sorted(arms)] for arms in by_arm]


def paired_table(study: Study) -> ReportTable:
    rows = [
        row
        for arms in _families(study)
        for first, second in combinations(arms, 2)
        if not second[0].seen and (row := _difference(first, second, study.metrics))
    ]
    return ReportTable(
        "paired_backbones",
        f"{study.title}: the same episodes under paired backbones",
        "Differences in mAP, with 95% intervals over query videos and backbones. They hold for "
        "these novel classes. The second backbone has no known overlap with them; in a control, "
        "neither has. With one backbone a side, the interval is over seeds, and leaves out the "
        "chance in pretraining.",
        rows,
    )


def full_leaks_and_controls(study: Study) -> Iterator[tuple[Seeds, Estimate]]:
    """What each arm that saw all the novel classes, or none, gains over one that saw none."""
    metric = study.metrics[0]
    for arms in _families(study):
        for first, second in combinations(arms, 2):
            is_whole = len(first[0].seen) in (0, len(first[0].first.split.novel))
            if is_whole and not second[0].seen and (row := _difference(first, second, [metric])):
                yield first[0], row[metric.column]


def _difference(first: Arm, second: Arm, metrics: Sequence[Metric]) -> dict[str, Any] | None:
    ours, theirs = ([one.fingerprints for one in arm] for arm in (first, second))
    # They may also be run two by two, each pair on episodes of its own.
    shared = set.intersection(*ours, *theirs) or set.union(*ours) & set.union(*theirs)
    if not shared:
        return None
    differences = {}
    for metric in metrics:
        one, other = (_samples(arm, shared, metric) for arm in (first, second))
        if len(one) == len(other) == 1:
            differences[metric.column] = estimate([one[0].minus(other[0])])
        else:
            differences[metric.column] = estimate([_over_backbones(one)], [_over_backbones(other)])
    deciding, lead = differences[metrics[0].column], first[0]
    if lead.seen:
        finding = "leak found" if deciding.low > 0 else "no leak found"
    else:
        finding = "control: they differ" if deciding.significant else "control: no difference found"
    return {
        "backbone": lead.arm,
        "minus": second[0].arm,
        **_naming(lead),
        SEEN: f"{len(lead.seen)} of {len(lead.first.split.novel)}",
        **differences,
        "finding": finding,
        "backbones": f"{len(one)} and {len(other)}",
        "classes, to the second backbone": unseen_means(second),
    }


def _samples(arm: Arm, shared: set[str], metric: Metric) -> list[Sample]:
    kept = ([r for r in one.results if r.episodes.fingerprint in shared] for one in arm)
    return [metric.sample(results) for results in kept if results]


def _over_backbones(samples: Sequence[Sample]) -> Sample:
    return Sample(
        np.array([one.values.mean() for one in samples]),
        np.array([one.replicates.mean(axis=0) for one in samples]),
        min(one.units for one in samples),
    )


def share_table(study: Study) -> ReportTable:
    """Only backbones whose class lists are reviewed: another's share would be a guess."""
    rows: Rows = []
    for arms in _families(study):
        reviewed = [one for arm in arms for one in arm if _has_share(one)]
        shares = sorted(grouped(reviewed, lambda one: len(one.seen)).items())
        if len(shares) < _FEWEST_SHARES:
            continue
        column = SEEN_LATER if any(one.first.leakage.doubts for one in reviewed) else SEEN
        for seen, own in shares:
            rows.append(_naming(own[0]) | {column: Score(seen / len(own[0].first.split.novel))})
            for metric in study.metrics:
                means = (fmean(map(metric.of, one.results)) for one in own)
                rows[-1][metric.column] = Score.of(means)
            rows[-1] |= {"over": counted(len(own), "backbone"), "network": own[0].features.backbone}
    caption = "Shares and mAP in %: the mean over backbones, ± their sample standard deviation."
    if any(SEEN_LATER in row for row in rows):
        caption += (
            " They also share an earlier pretraining whose classes are unknown, so 0% means "
            "that nothing was added, and not that nothing was seen."
        )
    title = f"{study.title}: mAP against the share of novel classes seen in pretraining"
    return ReportTable("map_by_share_seen", title, caption, rows)


def _has_share(seeds: Seeds) -> bool:
    leakage = seeds.first.leakage
    return not leakage.unreviewed and bool(leakage.reviewed or not leakage.doubts)


def _naming(seeds: Seeds) -> dict[str, Any]:
    result = seeds.first
    return {"method": seeds.entry.label, "shots": result.episodes.shots, "split": result.split.name}
