"""Runs that differ by missing videos, compared on the episodes that they share."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpad_bench.metrics.episodes import Predictions
from fpad_bench.metrics.intervals import estimate
from fpad_bench.report.boards.entries import Entry
from fpad_bench.report.boards.experiments import Experiment
from fpad_bench.report.boards.metric import EPISODE, POOLED
from fpad_bench.report.grouping import grouped
from fpad_bench.report.tables import ReportTable, Score
from fpad_bench.results.analysis import assess
from fpad_bench.results.record import Record, load_record
from fpad_bench.results.result import Run


def shared_episode_table(experiments: Sequence[Experiment]) -> ReportTable:
    rows = []
    for alike in grouped(experiments, _source).values():
        for pair in combinations(alike, 2):
            if any(experiment.facts["missing"] for experiment in pair):
                for entries in product(*map(_contenders, pair)):
                    rows += _compared(pair, entries)
    return ReportTable(
        "shared_episodes",
        "Runs that differ by missing videos, on the episodes that they share",
        "Differences in mAP at tIoU 0.5, with 95% intervals. It takes both runs' predictions.",
        rows,
    )


def _source(experiment: Experiment) -> object:
    features = experiment.features
    return experiment.conditions, features and (
        features.backbone,
        features.width,
        *features.pretrained_on,
    )


def _contenders(experiment: Experiment) -> list[Entry]:
    return [entry for entry in experiment.main_entries if not (entry.blind and experiment.features)]


def _compared(experiments: Sequence[Experiment], entries: Sequence[Entry]) -> list[dict[str, Any]]:
    first, second = (
        f"{e.label} on {t.features_name}" for t, e in zip(experiments, entries, strict=True)
    )
    keys = sorted(entries[0].runs.keys() & entries[1].runs.keys())
    return [
        {"data set": experiments[0].conditions.dataset, "split": split, "shots": shots}
        | {"method": first, "minus": second}
        | _differences([[entry.runs[key] for entry in entries] for key in own])
        for (split, shots), own in grouped(keys, lambda key: key[:2]).items()
    ]


def _differences(seeds: list[list[Run]]) -> dict[str, Any]:
    if not all(run.path.with_suffix(".npz").exists() for pair in seeds for run in pair):
        return {"shared episodes": "unknown: predictions are absent"}
    assessed, shared, total = [], 0, 0
    for pair in seeds:
        records = [load_record(run.path) for run in pair]
        kept = records[0].hashes == records[1].hashes
        shared, total = shared + int(kept.sum()), total + len(kept)
        if kept[records[0].truth.video].any():
            assessed.append([assess(_only(record, kept)) for record in records])
    row: dict[str, Any] = {"shared episodes": f"{shared:,} of {total:,}"}
    for metric in (POOLED, EPISODE) if assessed else ():
        one, other = (metric.sample(side) for side in zip(*assessed, strict=True))
        row[f"method's {metric.column}"] = Score(float(one.values.mean()))
        row[f"{metric.kind} difference"] = estimate([one.minus(other)])
    return row


def _only(record: Record, kept: NDArray[np.bool_]) -> Record:
    """An episode without truth or detections counts in neither metric."""
    found, score = record.predictions
    predictions = Predictions(found.take(kept[found.video]), score[kept[found.video]])
    return record._replace(
        truth=record.truth.take(kept[record.truth.video]), predictions=predictions
    )
