"""The F-PAD paper's measure of leakage: random splits minus controlled ones."""

from collections.abc import Iterator
from typing import Any

from fpad_bench.metrics.bootstrap import class_shifts
from fpad_bench.metrics.intervals import Estimate, Sample, estimate
from fpad_bench.protocol.tracks import FIVE_WAY
from fpad_bench.report.boards.entries import is_blind, leakage_status
from fpad_bench.report.boards.experiments import Experiment
from fpad_bench.report.boards.metric import Metric
from fpad_bench.report.grouping import by_split, grouped
from fpad_bench.report.leakage.study import metrics_of
from fpad_bench.report.tables import ReportTable, Rows
from fpad_bench.results.published_splits import controlled_for, published_split
from fpad_bench.results.result import Result

# The track's first family, which is also the name that `split` gives to a random one.
_RANDOM = FIVE_WAY.splits[0]
_READING = (
    "mAP is given in %, and the gap has a 95% interval over classes, query videos and seeds. It "
    "mixes leakage with how hard the novel classes are and with how many classes each side trains "
    "on; blind shows what the classes alone do. A split that is controlled for one class list says "
    "nothing about features that were pretrained on another."
)

#: The results on the random splits, and those on the controlled ones.
Sides = tuple[list[Result], list[Result]]


def gap_table(experiment: Experiment) -> ReportTable:
    rows: Rows = []
    wide, facts = [], []
    for (family, shots), label, sides in sorted(_sides(experiment), key=lambda one: one[0]):
        row: dict[str, Any] = {"method": label, "shots": shots, "random splits minus": family}
        line: dict[tuple[str, str], Any] = {("", "method"): label}
        line |= {("", "controlled split"): family, ("", "shots"): shots}
        for metric in metrics_of(experiment):
            scores = *map(metric.spread, sides), _gap(sides, metric)
            for name, score in zip(("random", "controlled", "gap"), scores, strict=True):
                row[f"{name} {metric.column}"] = line[metric.heading, name] = score
        control = controlled_for(sides[1][0]) or "the pretraining of these features"
        classes, statuses = list(map(_base_classes, sides)), list(map(leakage_status, sides))
        leakage = None if is_blind(sides[0][0]) else " and ".join(dict.fromkeys(statuses))
        rows.append(
            row
            | {"controlled for": control, "classes trained on": " and ".join(classes)}
            | {"splits": " and ".join(str(len(by_split(side))) for side in sides)}
            | {"leakage": " and ".join(statuses) if leakage else statuses[0]}
        )
        wide.append(line | {("pretraining", "leakage"): leakage})
        facts += [
            f"The random splits train on {classes[0]} classes.",
            f"{family} trains on {classes[1]}, and is controlled for {control}.",
        ]
        if leakage and statuses[0] != statuses[1]:
            facts.append("Of two leakage statuses, the random splits' is first.")
    return ReportTable(
        "split_gap",
        f"{experiment.title}: random minus controlled splits",
        " ".join(dict.fromkeys(facts)) + f" {_READING}",
        rows,
        wide,
    )


def _sides(experiment: Experiment) -> Iterator[tuple[tuple[str, int], str, Sides]]:
    """For each controlled family and number of shots, each entry's label and results."""
    controlled = _controlled_families(experiment)
    for entry in experiment.main_entries:
        families = grouped(
            entry.runs, lambda key: (experiment.on_split[key.split].family, key.shots)
        )
        for (family, shots), keys in families.items():
            if family in controlled and (random := families.get((_RANDOM, shots))):
                yield (family, shots), entry.label, (entry.results(random), entry.results(keys))


def _controlled_families(experiment: Experiment) -> set[str]:
    """A published split's recipe says so. A result does not hold the recipe of a user's split, so
    that counts if its runs are `controlled` and those on the random splits are not.
    """
    published = {
        result.family: split.recipe.kind == "controlled"
        for result in experiment.on_split.values()
        if (split := published_split(result))
    }
    sighted = (result for result, _ in experiment.runs if not is_blind(result))
    clean = {
        family: all(one.leakage.status == "controlled" for one in own)
        for family, own in grouped(sighted, lambda result: result.family).items()
    }
    found = published if clean.get(_RANDOM) else clean | published
    return {family for family, is_controlled in found.items() if is_controlled}


def _base_classes(results: list[Result]) -> str:
    counts = sorted({len(result.split.base) for result in results})
    return f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])


def _gap(sides: Sides, metric: Metric) -> Estimate:
    def over_classes(results: list[Result]) -> Sample:
        values, replicates, _ = metric.sample(results)
        aps = [metric.by_class(result) for result in results]
        return Sample(values, replicates + list(map(class_shifts, aps)), len(aps[0]))

    return estimate(*(list(map(over_classes, by_split(side))) for side in sides))
