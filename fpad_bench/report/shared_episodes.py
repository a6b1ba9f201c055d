"""Runs that differ by missing videos, compared on the episodes that they share."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fpad_bench.metrics.episodes import Predictions
from fpad_bench.metrics.intervals import estimate
from fpad_bench.report.collection import METRICS, Entry, Track, grouped, sample_of
from fpad_bench.report.score_tables import main_entries
from fpad_bench.report.tables import Score, Table
from fpad_bench.results.analysis import assess
from fpad_bench.results.record import Record, load_record
from fpad_bench.results.result import Run


def shared_episode_table(tracks: Sequence[Track]) -> Table:
    rows = []
    for alike in grouped(tracks, _source).values():
        for pair in combinations(alike, 2):
            if any(track.facts["missing"] for track in pair):
                for entries in product(*map(_contenders, pair)):
                    rows += _compared(pair, entries)
    return Table(
        "shared_episodes",
        "Runs that differ by missing videos, on the episodes that they share",
        "Differences in mAP at tIoU 0.5, with 95% intervals. It takes both runs' predictions.",
        rows,
    )


def _source(track: Track) -> object:
    features = track.features
    return track.setting, features and (features.backbone, features.width, *features.pretrained_on)


def _contenders(track: Track) -> list[Entry]:
    return [entry for entry in main_entries(track) if not (entry.blind and track.features)]


def _compared(tracks: Sequence[Track], entries: Sequence[Entry]) -> list[dict[str, Any]]:
    first, second = (
        f"{e.label} on {t.features_name}" for t, e in zip(tracks, entries, strict=True)
    )
    cells = sorted(entries[0].runs.keys() & entries[1].runs.keys())
    return [
        {"data set": tracks[0].setting.dataset, "split": split, "shots": shots}
        | {"method": first, "less": second}
        | _differences([[entry.runs[cell] for entry in entries] for cell in own])
        for (split, shots), own in grouped(cells, lambda cell: cell[:2]).items()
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
    for metric in METRICS if assessed else ():
        one, other = (sample_of(side, metric) for side in zip(*assessed, strict=True))
        row[f"method's {metric} @0.5"] = Score(float(one.values.mean()))
        row[f"{metric} difference"] = estimate([one.minus(other)])
    return row


def _only(record: Record, kept: NDArray[np.bool_]) -> Record:
    """An episode without truth or detections counts in neither metric."""
    found, score = record.predictions
    predictions = Predictions(found.take(kept[found.video]), score[kept[found.video]])
    return record._replace(
        truth=record.truth.take(kept[record.truth.video]), predictions=predictions
    )
