"""Scores a plain detection file against plain annotations, as the official evaluators do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.progress import note
from fpad_bench.data.annotations.files import NOT_READ
from fpad_bench.data.annotations.losses import loss_in_words
from fpad_bench.data.annotations.reading import Truth, read_truth
from fpad_bench.data.annotations.subsets import in_subset
from fpad_bench.data.cards import read_card
from fpad_bench.data.dialect import PLAIN, Dialect, lines_to_write, with_options
from fpad_bench.data.names import subset_role
from fpad_bench.data.predictions import alignment, read_predictions, scale
from fpad_bench.data.records import AMBIGUOUS, Detections, Video
from fpad_bench.data.tables.class_lists import ID
from fpad_bench.data.tally import in_words
from fpad_bench.metrics.detection import RULES, scores_and_hits
from fpad_bench.metrics.scores import THRESHOLDS, Scores
from fpad_bench.metrics.segments import Floats, Segments
from fpad_bench.metrics.ties import tie_range

MAX_THRESHOLDS = 100
_NOTABLE_MAP = 0.001
_ALL = "all"


def score(
    annotations: str | Path,
    predictions: str | Path,
    *,
    subset: str | None = None,
    tiou: Sequence[float] | None = None,
    rule: str = "activitynet",
    columns: Mapping[str, str | int] | None = None,
    time_unit: str | None = None,
    fps: float | None = None,
    class_names: str | Path | Sequence[str] | Mapping[str, str] | None = None,
    class_column: str | int | None = None,
    accept_left_out: Sequence[str] | None = None,
    prediction_columns: Mapping[str, str | int] | None = None,
    prediction_time_unit: str | None = None,
) -> Scores:
    """mAP of a detection file, as the official evaluators give it. Neither file is cleaned.

    Args:
        annotations: The truth: a file or a folder. In a data set's `annotations` folder, the
            fields of its `dataset.json` are the defaults of `columns` to `accept_left_out`.
        predictions: The detections: JSON, THUMOS14 text, or a table.
        subset: The videos to score, or "all"; by default the subset that the detections are on.
        tiou: The thresholds; by default 0.3, 0.4, and 0.5 to 0.95 in steps of 0.05.
        rule: Whose evaluator to equal: "activitynet" or "thumos14".
        columns: The truth's heading, or column number from 1, for any of "video", "start", "end",
            "length", "range", "label", "subset", "duration" and "fps".
        time_unit: Of the truth: "seconds", "milliseconds", "minutes" or "frames".
        fps: The frame rate, for times in frames; by default each video's, from the truth.
        class_names: Names for the class ids of both files: a file, a list, or names by id.
        class_column: The column of that file that holds the names.
        accept_left_out: Faults, such as "no class", whose rows the truth may lose.
        prediction_columns: As `columns`, for the detections, which also have a "score".
        prediction_time_unit: As `time_unit`, for the detections.

    Returns:
        The mAP and each class's AP at each threshold, as fractions.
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
    dialect = with_options(
        _described(annotations),
        columns=columns,
        time_unit=time_unit,
        fps=fps,
        class_names=str(class_names) if isinstance(class_names, Path) else class_names,
        class_column=class_column,
        accept_left_out=accept_left_out,
    )
    own = with_options(
        PLAIN, columns=prediction_columns, time_unit=prediction_time_unit, fps=dialect.fps
    )
    read = read_truth(annotations, dialect)
    _account_for(annotations, read, dialect)
    videos, class_list = read.videos, read.class_list
    found = read_predictions(predictions, own, partial(_frame_rates, videos))
    if class_list:
        names = class_list.names_of(found.label_names, predictions)
        found = replace(found, label_names=[names.get(name, name) for name in found.label_names])
    ids = alignment.video_ids(found.video_names, videos)
    detected = {ids[code] for code in np.flatnonzero(np.bincount(found.video))}
    subset = subset or _detected_subset(annotations, videos, detected)
    if subset and subset_role(subset) != _ALL:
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
    # Another unit than seconds can be the wrong one, so it takes both files' units to overrule.
    stated = dialect.time_unit == "seconds" or bool(dialect.time_unit and own.time_unit)
    alignment.check_truth_seconds(annotations, videos, found, ids, stated)
    _check_fit(predictions, found, ids, label, videos, classes, truth, bool(own.time_unit))
    _check_order(annotations, truth)
    _note_silent_videos(predictions, videos, set(ids))
    if rule == "thumos14" and not len(ambiguous.video):
        note(f"{annotations}: no {AMBIGUOUS} segments, which the THUMOS14 kit's own files have.")

    video = np.array([numbers[name] for name in ids], np.int64)
    segments = Segments(video[found.video], label[found.label], found.start, found.end)
    kept = segments.label >= 0
    segments, confidence = segments.take(kept), found.score[kept]
    if "seconds" not in (dialect.time_unit, own.time_unit):
        scale.refuse_other_scale(predictions, truth, segments, confidence)
    scores, hits = scores_and_hits(
        truth, segments, confidence, classes, thresholds, rule, ambiguous
    )
    if rule == "activitynet":
        extremes = tie_range(truth, segments, confidence, hits, thresholds, _NOTABLE_MAP)
        if extremes:
            _note_ties(predictions, scores, *extremes)
    return scores


def _account_for(path: Path, truth: Truth, dialect: Dialect) -> None:
    used = truth.found - truth.left_out.total()
    if loss := loss_in_words(path, truth.left_out, used, dialect):
        raise UserError(loss)
    if truth.left_out:
        note(
            f"{path}: using {used:,} of {truth.found:,} rows. Left out: {in_words(truth.left_out)}."
        )
    if unread := [name for name, reason in truth.files_skipped.items() if reason == NOT_READ]:
        note(f"{path}: skipped, as {NOT_READ}: {examples(unread)}.")


def _described(annotations: Path) -> Dialect:
    """By the `dataset.json` of the data set that the annotations belong to, if any."""
    path = annotations.absolute()
    homes = [folder.parent for folder in (path, path.parent) if folder.name == "annotations"]
    return read_card(homes[0]) if homes else PLAIN


def _frame_rates(videos: Mapping[str, Video], names: Sequence[str]) -> list[float | None]:
    # Detections on a video outside the truth are false positives at any rate.
    return [videos[one].fps if one in videos else 1 for one in alignment.video_ids(names, videos)]


def _note_ties(path: Path, scores: Scores, lowest: Floats, highest: Floats) -> None:
    actual = np.array(scores.map)
    lowest, highest = np.minimum(lowest, actual), np.maximum(highest, actual)
    moves = np.maximum(highest - actual, actual - lowest)
    if moves.max() > _NOTABLE_MAP:
        at = moves.argmax()
        note(
            f"{path}: detections have tied scores, and evaluators order ties differently. Other "
            f"orders give an mAP from {100 * lowest[at]:.2f} to {100 * highest[at]:.2f} at tIoU "
            f"{scores.tiou[at]:g}. Save the scores with more digits."
        )


def _detected_subset(path: Path, videos: Mapping[str, Video], detected: set[str]) -> str | None:
    roles = {name: subset_role(v.subset or "") for name, v in videos.items() if v.instances}
    touched = {roles[name] for name in detected & roles.keys()}
    if len(set(roles.values())) < 2 or not touched:
        return None
    if len(touched) > 1 or touched == {""}:
        names = examples(sorted(role or "videos without a subset" for role in touched))
        raise UserError(
            f"{path}: the detections are on {names}. "
            f"Choose one with --subset, or give --subset {_ALL}."
        )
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
    stated: bool,
) -> None:
    known = [videos.get(name) or Video(name, None, None, ()) for name in ids]
    outside = np.array([name not in videos for name in ids], bool)
    strays = [name for name in ids if name not in videos]
    alignment.refuse_misspelt(path, "video", strays, videos.keys() - set(ids))
    if len(strays) == len(ids) > 0 and not len(found.video):
        raise UserError(
            f"{path}: holds no detection, and no video of the truth. Is it the right file?"
        )
    strays = [name for name, code in zip(found.label_names, label, strict=True) if code < 0]
    alignment.refuse_misspelt(
        path, "class", strays, [c for n, c in enumerate(classes) if n not in label]
    )
    alignment.report_unmatched(
        path, "video", found.video_names, outside, found.video, videos, "are false positives"
    )
    mend = ""
    if any(all(map(ID.fullmatch, names)) for names in (classes, found.label_names)):
        mend = f" To give class ids their names:{lines_to_write({'class_names': 'FILE'})}"
    alignment.report_unmatched(
        path, "label", found.label_names, label < 0, found.label, classes, "are left out", mend
    )
    durations = np.array([video.duration or np.nan for video in known])
    last_ends = np.array([max((i.end for i in video.instances), default=np.nan) for video in known])
    alignment.check_seconds(path, found, durations, last_ends, truth.end - truth.start, stated)


def _check_order(path: Path, truth: Segments) -> None:
    """Real files hold a few such instances, which the official evaluators count as missed."""
    total, unmatchable = len(truth.end), np.count_nonzero(truth.end <= truth.start)
    if np.count_nonzero(truth.end < truth.start) > total / 4 and total > 2:
        raise UserError(
            f"{path}: {unmatchable:,} of {total:,} instances end before they start. If the "
            f"second time is a length, write:{lines_to_write({'columns': {'length': 'COLUMN'}})}"
        )
    if unmatchable:
        note(f"{path}: {unmatchable:,} of {total:,} instances have no length, and count as missed.")


def _note_silent_videos(path: Path, videos: Mapping[str, Video], answered: set[str]) -> None:
    annotated = [name for name, video in videos.items() if video.instances]
    silent = [name for name in annotated if name not in answered]
    if len(silent) > len(annotated) / 10:
        note(
            f"{path}: no answer for {len(silent):,} of {len(annotated):,} annotated videos "
            f"({examples(silent, 3)}); their instances count as missed."
        )
