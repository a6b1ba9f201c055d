"""A run's errors, counted by kind, depth, class and episode, and listed one by one."""

import numpy as np
import pandas as pd

from fpad_bench.inspection.judged import COUNTED, OUTCOMES, Judged
from fpad_bench.metrics.error_kinds import KINDS
from fpad_bench.metrics.precision import average_precision
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.metrics.segments import Indices, Segments
from fpad_bench.results.analysis import TIOU

_DEPTHS = 10


def errors(run: Judged) -> pd.DataFrame:
    counts = run.counts(run.found_class, run.truth_class, len(run.instances)).sum(axis=0)
    table = pd.DataFrame({"kind": COUNTED, "count": counts})
    without = {
        kind: np.mean([_map_without(run, kind, tiou) for tiou in run.result.ranking_tiou])
        for kind in (*KINDS[1:], "missed")
    }
    table["score_without"] = table.kind.map(without)
    return table.assign(gain=(table.score_without - run.result.score).clip(lower=0))


def _map_without(run: Judged, kind: str, tiou: float) -> float:
    """With such detections deleted, however low their scores, or such instances."""
    hits, instances, counted = run.hits_at(tiou), run.instances, None
    if kind == "missed":
        # A class without any hit keeps its AP of 0.
        instances = np.bincount(run.truth_class[hits.truth], minlength=len(instances)).clip(1)
    else:
        counted = run.kinds[tiou] != KINDS.index(kind)
    ap = average_precision(hits, run.matched.order, run.found_class, instances, 1, counted=counted)
    return ap[run.is_scored].mean()


def profile(run: Judged) -> pd.DataFrame:
    """Depth 1 holds the top detections, depth 2 as many again, and so on."""
    near = run.depth <= _DEPTHS
    cell = (np.ceil(run.depth[near]).astype(int) - 1) * len(KINDS) + run.kinds[TIOU][near]
    counts = np.bincount(cell, minlength=_DEPTHS * len(KINDS)).reshape(_DEPTHS, -1)
    return _with_counts({"depth": np.arange(1, _DEPTHS + 1)}, counts)


def classes(run: Judged) -> pd.DataFrame:
    names = run.record.classes
    columns = {
        "label": names,
        "novel": np.isin(names, run.result.split.novel),
        "instances": run.instances,
        "ap": run.class_scores,
    }
    return _with_counts(columns, run.counts(run.found_class, run.truth_class, len(names)))


def episodes(run: Judged) -> pd.DataFrame:
    """The episodes with the most errors come first."""
    truth, count = run.record.truth, len(run.record.queries)
    counts = run.counts(run.matched.found.video, truth.video, count)
    columns = {
        "episode": np.arange(count),
        "video": run.record.queries,
        "instances": np.bincount(truth.video, minlength=count),
        "ap": pd.DataFrame(run.matched.slot_ap()[..., THRESHOLDS.index(TIOU)]).mean(axis=1),
        "errors": counts[:, 1:].sum(axis=1),
    }
    return _with_counts(columns, counts).sort_values("errors", ascending=False, kind="stable")


def detections(run: Judged) -> pd.DataFrame:
    """Best first."""
    table = _segments(run, run.matched.found, run.found_class).assign(
        score=run.record.predictions.score,
        kind=pd.Categorical.from_codes(run.kinds[TIOU], KINDS),
        top=run.is_top,
    )
    return table.take(run.matched.order)


def instances(run: Judged) -> pd.DataFrame:
    outcome = pd.Categorical.from_codes(run.outcome, OUTCOMES)
    return _segments(run, run.record.truth, run.truth_class).assign(outcome=outcome)


def _segments(run: Judged, segments: Segments, of_class: Indices) -> pd.DataFrame:
    label = pd.Categorical.from_codes(of_class, run.record.classes)
    return pd.DataFrame(
        {"episode": segments.video, "label": label, "start": segments.start, "end": segments.end}
    )


def _with_counts(columns: dict[str, object], counts: Indices) -> pd.DataFrame:
    return pd.DataFrame(columns | dict(zip(COUNTED, counts.T, strict=False)))
