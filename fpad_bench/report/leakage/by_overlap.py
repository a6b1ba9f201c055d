"""Scores against each novel class's overlap with the pretraining and the base classes."""

from typing import Any

from fpad_bench.report.boards.metric import POOLED
from fpad_bench.report.leakage.study import Seeds, Study
from fpad_bench.report.tables import ReportTable, Score
from fpad_bench.report.words import counted


def class_table(study: Study) -> ReportTable:
    rows = []
    for seeds in study.seeds():
        results = seeds.results
        leakage, aps = results[0].leakage, [POOLED.by_class(result) for result in results]
        for name in sorted({name for own in aps for name in own}):
            rows.append(
                _naming(seeds)
                | {"class": name, "to pretraining": leakage.relations.get(name, "unknown")}
                | {"to base": leakage.base_relations.get(name, "unknown")}
                | {"pooled AP @0.5": Score.of(own[name] for own in aps if name in own)}
                | {"over": counted(sum(name in own for own in aps), "seed")}
            )
    title = f"{study.title}: AP by each novel class's closest relation"
    caption = (
        "Pooled AP@0.5 of each class on each split, by its relation to the base classes and, where "
        "they are known, the pretraining classes. In a figure, a line is the mean and n counts "
        "classes. In the table, ± is the sample standard deviation."
    )
    return ReportTable("class_ap_by_relation", title, caption, rows)


def overlap_table(study: Study) -> ReportTable:
    rows = []
    for seeds in study.seeds():
        results = seeds.results
        leakage, novel = results[0].leakage, len(results[0].split.novel)
        known = leakage.relations.keys() >= set(results[0].split.novel)
        near_base = sum(one != "none" for one in leakage.base_relations.values())
        rows.append(
            _naming(seeds)
            | {"leakage": leakage.status}
            | {"overlap pretraining": Score(len(leakage.overlapping) / novel) if known else None}
            | {"overlap base": Score(near_base / novel)}
            | {metric.column: metric.spread(results) for metric in (POOLED, *study.metrics)}
            | {"over": counted(len(results), "seed")}
        )
    return ReportTable(
        "map_by_overlap",
        f"{study.title}: mAP against the share of novel classes that overlap",
        "Shares and mAP of each split, in %. Any relation to a base class counts. Where the "
        "pretraining is not wholly known it has no share, and is not plotted. In the table, ± is "
        "the sample standard deviation.",
        rows,
    )


def _naming(seeds: Seeds) -> dict[str, Any]:
    return {
        "features": seeds.experiment.features_name,
        "method": seeds.entry.label,
        "shots": seeds.first.episodes.shots,
        "split": seeds.first.split.name,
    }
