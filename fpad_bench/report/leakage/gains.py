"""Leakage without paired backbones: what one backbone gains over another, class by class."""

from collections.abc import Iterator, Sequence
from itertools import permutations, product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from fpad_bench.metrics.extra_gain import FEWEST_CLASSES, Gains, extra_gain
from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.grouping import grouped
from fpad_bench.report.leakage.paired import pairing_key
from fpad_bench.report.leakage.study import Seeds, Study, unseen_means
from fpad_bench.report.tables import ReportTable, Score
from fpad_bench.report.words import splits_name
from fpad_bench.results.result import Result

ONLY_FIRST, NEITHER = "seen by the first only", "no known overlap"
_ASSUMPTIONS = (
    "The gain is the first backbone's AP minus the second's, on the same episodes. The extra gain "
    "is its mean on the classes that only the first has seen, minus its mean on those that neither "
    "has, with a 95% interval over classes and query videos. It measures leakage if three "
    "assumptions hold. Without the leak, the first backbone would gain as many points on both "
    "kinds of class; that fails if one kind is easier, or suits its architecture better. Seeing "
    "some classes neither helps nor harms the others. The classes are like independent draws."
)
_NOT_KNOWN = (
    " Where a lineage has no class list, as with web data, or has no review, the other classes are "
    "only not known to be seen. Either backbone may have seen them, and the second may have seen "
    "the first's classes too, so the extra gain is only what the known overlap adds."
)


class Pair(NamedTuple):
    """Two arms under one method. `matches` hold backbones of both that ran the same episodes."""

    first: list[Seeds]
    second: list[Seeds]
    matches: list[tuple[list[Seeds], list[Seeds]]]

    @property
    def has_own_classes(self) -> bool:
        return any(ours[0].seen - theirs[0].seen for ours, theirs in self.matches)

    @property
    def naming(self) -> dict[str, Any]:
        lead = self.first[0]
        return {
            "backbone": lead.arm,
            "minus": self.second[0].arm,
            "method": lead.entry.label,
            "shots": lead.first.episodes.shots,
        }

    def gains(self, metric: Metric) -> list[Gains]:
        return [gains_of(ours, theirs, metric) for ours, theirs in self.matches]


def pairs_of(study: Study) -> Iterator[Pair]:
    """Each pair in which the first has seen more. One that has no such order stands once."""
    known = (one for one in study.seeds() if one.has_lineage)
    for members in grouped(known, lambda one: one.method_key).values():
        arms = grouped(members, lambda one: one.arm)
        unseen = {pairing_key(own[0]) for own in arms.values() if not any(one.seen for one in own)}
        for ours, theirs in permutations(sorted(arms), 2):
            pair, reverse = _paired(arms[ours], arms[theirs]), _paired(arms[theirs], arms[ours])
            key, other_key = pairing_key(pair.first[0]), pairing_key(pair.second[0])
            if key == other_key and key in unseen:
                # Of paired backbones, one that has seen nothing is the one to compare with.
                wanted = pair.has_own_classes and not any(one.seen for one in pair.second)
            else:
                wanted = pair.has_own_classes or (ours < theirs and not reverse.has_own_classes)
            if wanted and pair.matches:
                yield pair


def _paired(first: list[Seeds], second: list[Seeds]) -> Pair:
    """Repeats that have seen the same novel classes are averaged."""
    sides = (
        grouped(arm, lambda one: (one.split_key, one.seen)).values() for arm in (first, second)
    )
    matches = [
        (ours, theirs)
        for ours, theirs in product(*sides)
        if ours[0].split_key == theirs[0].split_key and _runs(ours).keys() & _runs(theirs).keys()
    ]
    return Pair(first, second, matches)


def _runs(repeats: Sequence[Seeds]) -> dict[str, list[Result]]:
    results = (result for one in repeats for result in one.results)
    return grouped(results, lambda result: result.episodes.fingerprint)


def gains_of(first: list[Seeds], second: list[Seeds], metric: Metric) -> Gains:
    ours, theirs = _runs(first), _runs(second)
    by_class: dict[str, list[float]] = {}
    replicates, videos = [], []
    for fingerprint in sorted(ours.keys() & theirs.keys()):
        sides = ours[fingerprint], theirs[fingerprint]
        aps = [list(map(metric.by_class, side)) for side in sides]
        for name in aps[0][0]:
            one, other = (fmean(run[name] for run in side) for side in aps)
            by_class.setdefault(name, []).append(one - other)
        samples = list(map(metric.sample, sides))
        replicates.append(np.subtract(*(sample.replicates.mean(axis=0) for sample in samples)))
        videos.append(samples[0].units)
    gains = {name: fmean(own) for name, own in by_class.items() if name not in second[0].seen}
    return Gains(
        seen={name: gain for name, gain in gains.items() if name in first[0].seen},
        unseen={name: gain for name, gain in gains.items() if name not in first[0].seen},
        novel=list(by_class),
        replicates=np.mean(replicates, axis=0),
        videos=min(videos),
    )


def extra_gain_table(study: Study, pairs: Sequence[Pair]) -> ReportTable:
    rows = [pair.naming | _estimates(pair, study.metrics) for pair in pairs]
    rows.sort(key=lambda row: "gain on seen" not in row)
    for arm in _arms_without_lineage(study):
        rows.append({"backbone": arm, "finding": "no estimate: its pretraining is unknown"})
    is_known = all(unseen_means(pair.first + pair.second) == "unseen" for pair in pairs)
    return ReportTable(
        "extra_gain",
        f"{study.title}: the extra gain on classes that only one backbone has seen",
        _ASSUMPTIONS if is_known else _ASSUMPTIONS + _NOT_KNOWN,
        rows,
    )


def _arms_without_lineage(study: Study) -> list[str]:
    """Only those that could be compared, if their features.json had `pretrained_on`."""
    alike = grouped(study.seeds(), lambda one: (one.method_key, one.split_key)).values()
    compared = (one for own in alike if len({one.arm for one in own}) > 1 for one in own)
    return sorted({one.arm for one in compared if not one.has_lineage})


def _estimates(pair: Pair, metrics: Sequence[Metric]) -> dict[str, Any]:
    if not pair.has_own_classes:
        return {"finding": "no estimate: no novel class is known to be seen by only one"}
    gains = {metric: pair.gains(metric) for metric in metrics}
    splits = [ours[0].first.split.name for ours, _ in pair.matches]
    deciding = list(zip(splits, gains[metrics[0]], strict=True))
    usable = [(split, one) for split, one in deciding if one.has_both_kinds] or deciding
    seen = {name for _, one in usable for name in one.seen}
    unseen = {name for _, one in usable for name in one.unseen}
    classes = f"{len(seen)} seen, {len(unseen)} {unseen_means(pair.first + pair.second)}"
    if seen & unseen:
        classes += f" ({len(seen & unseen)} are each, in different runs)"
    counts = {"classes": classes, "splits": splits_name(split for split, _ in usable)}
    found = {metric: one for metric, own in gains.items() if (one := extra_gain(own))}
    if not found:
        need = f"no estimate: it needs {FEWEST_CLASSES} classes of each kind"
        return {"finding": need, **counts}
    on_seen, on_unseen, extra = found[metrics[0]]
    return {
        "gain on seen": Score(on_seen),
        "gain on others": Score(on_unseen),
        **{f"extra gain, {metric.column}": one.extra for metric, one in found.items()},
        "finding": "extra gain found" if extra.low > 0 else "no extra gain found",
        **counts,
    }


def class_gain_table(study: Study, pairs: Sequence[Pair]) -> ReportTable:
    metric, rows = study.metrics[0], []
    for pair in pairs:
        gains = pair.gains(metric)
        if extra_gain(gains):
            usable = [one for one in gains if one.has_both_kinds]
            values = [(ONLY_FIRST, *item) for one in usable for item in one.seen.items()]
            values += [(NEITHER, *item) for one in usable for item in one.unseen.items()]
            rows += [
                pair.naming
                | {"class": name, "kind": kind}
                | {"gain": Score(fmean(gain for *_, gain in own))}
                for (kind, name), own in grouped(values, lambda value: value[:2]).items()
            ]
    return ReportTable(
        "gain_by_class",
        f"{study.title}: the gain on each class",
        f"The first backbone's {metric.heading} on a class, minus the second's. A mark is a class, "
        "and a line is their plain mean, whereas the extra gain compares classes within a run.",
        rows,
    )
