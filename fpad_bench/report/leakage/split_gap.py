"""The F-PAD paper's measure of leakage: random splits minus controlled ones."""

from fpad_bench.metrics.bootstrap import class_shifts
from fpad_bench.metrics.intervals import Estimate, Sample, estimate
from fpad_bench.report.entries import leakage_status
from fpad_bench.report.experiments import Experiment
from fpad_bench.report.grouping import by_split, grouped
from fpad_bench.report.leakage.study import metrics_of
from fpad_bench.report.metric import Metric
from fpad_bench.report.published_splits import controlled_for
from fpad_bench.report.tables import ReportTable, Rows
from fpad_bench.results.result import Result
from fpad_bench.splits.families import family_of

_RANDOM = "randomSplit"
_CONTROLLED = ("controlled_", "strict_", "paper_11_9")


def gap_table(experiment: Experiment) -> ReportTable:
    rows: Rows = []
    for entry in experiment.main_entries:
        families = grouped(entry.runs, lambda key: (key.shots, family_of(key.split)))
        for (shots, family), keys in sorted(families.items()):
            if family.startswith(_CONTROLLED) and (shots, _RANDOM) in families:
                sides = entry.results(families[shots, _RANDOM]), entry.results(keys)
                rows.append({"method": entry.label, "shots": shots, "random splits minus": family})
                for metric in metrics_of(experiment):
                    rows[-1] |= {
                        f"random {metric.column}": metric.spread(sides[0]),
                        f"controlled {metric.column}": metric.spread(sides[1]),
                        f"gap {metric.column}": _gap(sides, metric),
                    }
                rows[-1] |= {
                    "controlled for": controlled_for(sides[1][0]) or "what its file says",
                    "classes trained on": " and ".join(map(_base_classes, sides)),
                    "splits": " and ".join(str(len(by_split(side))) for side in sides),
                    "leakage": " and ".join(map(leakage_status, sides)),
                }
    return ReportTable(
        "split_gap",
        f"{experiment.title}: random minus controlled splits",
        "The score on each side, then the gap with its 95% interval over classes, query videos "
        "and seeds. Pairs are random first. The gap mixes leakage with how hard the novel classes "
        "are and with how many classes each side trains on; blind shows what the classes alone do. "
        "A split that is controlled for one vocabulary says nothing about features that were "
        "pretrained on another, so read the leakage column.",
        rows,
    )


def _base_classes(results: list[Result]) -> str:
    counts = sorted({len(result.split.base) for result in results})
    return f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])


def _gap(sides: tuple[list[Result], list[Result]], metric: Metric) -> Estimate:
    def over_classes(results: list[Result]) -> Sample:
        values, replicates, _ = metric.sample(results)
        aps = [metric.by_class(result) for result in results]
        return Sample(values, replicates + list(map(class_shifts, aps)), len(aps[0]))

    return estimate(*(list(map(over_classes, by_split(side))) for side in sides))
