"""What a result keeps of its predictions, so that a report needs only the JSON."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from fpad_bench.metrics import bootstrap
from fpad_bench.metrics.episodes import MatchedEpisodes, Metrics, match_sides, score_sides
from fpad_bench.metrics.error_kinds import ErrorCounts, count_errors
from fpad_bench.metrics.kinds import EPISODE, METRICS, POOLED, MetricKind, resolved
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.metrics.segments import Floats
from fpad_bench.results.record import Record

TIOU = 0.5
REPLICATE_STEP = 1 / 65535
#: The fields of Analysis that hold replicates.
REPLICATED = ("pooled", "episode", "ranked")
_THRESHOLD = THRESHOLDS.index(TIOU)
_EXAMPLES = 2
_MOST_INSTANCES_SHOWN = 6
_EXTRA_DETECTIONS_SHOWN = 2

Packed = Annotated[
    bytes, msgspec.Meta(description="mAP × 65535 of each replicate, as little-endian uint16")
]


class ExampleEpisode(msgspec.Struct, frozen=True):
    """Rows of `truth` are (start, end, slot), and of `found` (start, end, slot, score, hit)."""

    episode: int
    video: str
    classes: list[str]
    truth: list[tuple[float, float, int]]
    found: list[tuple[float, float, int, float, int]]


class Analysis(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """At tIoU 0.5. `pooled` and `episode` are bootstrap replicates over the query `videos`.

    `ranked` are those of the figure that the track ranks by, if that is not pooled mAP at 0.5.
    """

    videos: Annotated[int, msgspec.Meta(ge=1)]
    pooled: Packed
    episode: Packed
    errors: ErrorCounts
    examples: list[ExampleEpisode]
    ranked: Packed | None = None

    def __post_init__(self) -> None:
        if {len(self.pooled), len(self.episode), len(self.ranked or self.pooled)} != {
            2 * bootstrap.REPLICATES
        }:
            raise ValueError(f"Expected {bootstrap.REPLICATES} replicates of each metric")

    def replicates(self, metric: str) -> Floats:
        """Of one of REPLICATED."""
        return np.frombuffer(getattr(self, metric) or self.pooled, "<u2") * REPLICATE_STEP


class Assessment(NamedTuple):
    metrics: Metrics
    analysis: Analysis


def assess(
    record: Record, ranking_tiou: Sequence[float] = (TIOU,), ranks_by: str = POOLED.name
) -> Assessment:
    """Every part of a result that follows from its predictions."""
    predictions, is_base = record.predictions, [name in record.base for name in record.classes]
    sides = match_sides(record.offered, record.truth, predictions, is_base)
    names, video = np.unique(record.queries, return_inverse=True)
    weights = bootstrap.resampling_weights(names.tolist())

    def packed(kind: MetricKind, tiou: Sequence[float] = (TIOU,)) -> bytes:
        resample = resolved(kind.replicates or "")
        replicates = resample(sides[kind.side], video, weights, *map(THRESHOLDS.index, tiou))
        return np.rint(replicates / REPLICATE_STEP).astype("<u2").tobytes()

    is_kept = (ranks_by, *ranking_tiou) == (POOLED.name, TIOU)
    whole = sides.get("all") or sides[None]
    analysis = Analysis(
        videos=len(np.unique(video[sides[None].truth.video])),
        pooled=packed(POOLED),
        episode=packed(EPISODE),
        ranked=None if is_kept else packed(METRICS[ranks_by], ranking_tiou),
        errors=count_errors(whole, _THRESHOLD),
        examples=[_example(record, whole, predictions.score, n) for n in _shown(record)],
    )
    return Assessment(score_sides(sides, record.classes), analysis)


def _shown(record: Record) -> list[int]:
    """The first episodes, on different videos, with few enough instances to draw."""
    instances = np.bincount(record.truth.video)
    crowding = np.maximum(instances, _MOST_INSTANCES_SHOWN)
    by_video: dict[str, int] = {}
    for number in np.argsort(crowding, kind="stable").tolist():
        if instances[number]:
            by_video.setdefault(record.queries[number], number)
    return list(by_video.values())[:_EXAMPLES]


def _example(
    record: Record, matched: MatchedEpisodes, score: Floats, number: int
) -> ExampleEpisode:
    truth, found, hits = (
        matched.truth.take(matched.truth.video == number),
        matched.found,
        matched.hits,
    )
    best = matched.order[found.video[matched.order] == number]
    best = best[: len(truth.video) + _EXTRA_DETECTIONS_SHOWN]
    is_hit = np.isin(best, hits.found[hits.threshold == _THRESHOLD])
    return ExampleEpisode(
        number,
        record.queries[number],
        [record.classes[index] for index in record.offered[number]],
        [(_tidy(start), _tidy(end), int(slot)) for _, slot, start, end in zip(*truth, strict=True)],
        [
            (
                _tidy(found.start[n]),
                _tidy(found.end[n]),
                int(found.label[n]),
                _tidy(score[n]),
                int(hit),
            )
            for n, hit in zip(best, is_hit, strict=True)
        ],
    )


def _tidy(value: float) -> float:
    return float(f"{value:.5g}")
