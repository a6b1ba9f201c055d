"""Scores a plain detection file against plain annotations, as the official evaluators do."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data import alignment
from fpad_bench.data.annotations.reading import read_annotations
from fpad_bench.data.annotations.subsets import in_subset
from fpad_bench.data.names import subset_role
from fpad_bench.data.predictions import read_predictions
from fpad_bench.data.records import AMBIGUOUS, Detections, Video
from fpad_bench.metrics.detection import RULES, score_detections
from fpad_bench.metrics.scores import THRESHOLDS, Scores
from fpad_bench.metrics.segments import Segments

MAX_THRESHOLDS = 100


def score(
    annotations: str | Path,
    predictions: str | Path,
    *,
    subset: str | None = None,
    tiou: Sequence[float] | None = None,
    rule: str = "activitynet",
) -> Scores:
    """mAP of the detections in `predictions`. Neither file is cleaned.

    `subset` defaults to the one that the detections are on, and `tiou` to the protocol's.
    """
    thresholds = THRESHOLDS if tiou is None else tuple(tiou)
    if not 0 < len(thresholds) <= MAX_THRESHOLDS or not all(0 < t <= 1 for t in thresholds):
        raise UserError(
            f"tIoU thresholds are 1 to {MAX_THRESHOLDS} fractions above 0 and up to 1, such as "
            f"0.3,0.5; not {examples(thresholds) or 'none'}."
        )
    if rule not in RULES:
        raise UserError(f"No rule {rule!r}. Choose from {', '.join(RULES)}.")
    annotations, predictions = Path(annotations), Path(predictions)
    videos, found = read_annotations(annotations), read_predictions(predictions)
    ids = alignment.video_ids(found.video_names, videos)
    detected = {ids[code] for code in np.flatnonzero(np.bincount(found.video))}
    subset = subset or _detected_subset(annotations, videos, detected)
    if subset:
        videos = in_subset(annotations, videos, subset)

    labels = {instance.label for video in videos.values() for instance in video.instances}
    classes = sorted(labels - {AMBIGUOUS})
    if not classes:
        raise UserError(f"{annotations}: holds no instances to score against.")
    numbers = {name: number for number, name in enumerate(sorted(videos.keys() | set(ids)))}
    every = _segments(videos, numbers, [*classes, AMBIGUOUS])
    truth, ambiguous = (
        every.take(every.label < len(classes)),
        every.take(every.label == len(classes)),
    )
    label = alignment.class_indices(predictions, found.label_names, classes)
    _check_fit(predictions, found, ids, label, videos, classes, truth)
    _note_silent_videos(predictions, videos, detected)
    if rule == "thumos14" and not len(ambiguous.video):
        note(f"{annotations}: no {AMBIGUOUS} segments, which the THUMOS14 kit's own files have.")

    video = np.array([numbers[name] for name in ids], np.int64)
    segments = Segments(video[found.video], label[found.label], found.start, found.end)
    kept = segments.label >= 0
    return score_detections(
        truth, segments.take(kept), found.score[kept], classes, thresholds, rule, ambiguous
    )


def _detected_subset(path: Path, videos: Mapping[str, Video], detected: set[str]) -> str | None:
    roles = {name: subset_role(v.subset or "") for name, v in videos.items() if v.instances}
    touched = {roles[name] for name in detected & roles.keys()}
    if len(set(roles.values())) < 2 or not touched:
        return None
    if len(touched) > 1 or touched == {""}:
        names = examples(sorted(role or "videos without a subset" for role in touched))
        raise UserError(f"{path}: the detections are on {names}. Choose a subset with --subset.")
    subset = touched.pop()
    note(f"Scoring the subset {subset!r}, which the detections are on.")
    return subset


def _segments(
    videos: Mapping[str, Video], numbers: Mapping[str, int], labels: list[str]
) -> Segments:
    codes = {label: code for code, label in enumerate(labels)}
    rows = [
        (numbers[name], codes[label], start, end)
        for name, video in videos.items()
        for start, end, label in video.instances
    ]
    video, label, start, end = np.array(rows, np.float64).T
    return Segments(video.astype(np.int64), label.astype(np.int64), start, end)


def _check_fit(
    path: Path,
    found: Detections,
    ids: list[str],
    label: np.ndarray,
    videos: Mapping[str, Video],
    classes: list[str],
    truth: Segments,
) -> None:
    known = [videos.get(name) or Video(name, None, None, ()) for name in ids]
    outside = np.array([name not in videos for name in ids], bool)
    alignment.report_unmatched(
        path, "video", found.video_names, outside, found.video, videos, "are false positives"
    )
    alignment.report_unmatched(
        path, "label", found.label_names, label < 0, found.label, classes, "are left out"
    )
    durations = np.array([video.duration or np.nan for video in known])
    last_ends = np.array([max((i.end for i in video.instances), default=np.nan) for video in known])
    alignment.check_seconds(path, found, durations, last_ends, truth.end - truth.start)


def _note_silent_videos(path: Path, videos: Mapping[str, Video], detected: set[str]) -> None:
    annotated = [name for name, video in videos.items() if video.instances]
    silent = [name for name in annotated if name not in detected]
    if len(silent) > len(annotated) / 10:
        note(
            f"{path}: no detections for {len(silent):,} of {len(annotated):,} annotated videos "
            f"({examples(silent, 3)}); their instances count as missed."
        )
