"""Finding activities in one video, given a few example clips or the name of each."""

from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from fpad_bench.backbones.lineage import feature_card
from fpad_bench.backbones.text import class_vectors
from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.common.progress import note
from fpad_bench.data.features.card import TextSpace
from fpad_bench.data.video.files import find_examples
from fpad_bench.data.video.frames import video_duration
from fpad_bench.data.video.hashes import file_hashes
from fpad_bench.extraction.extract import write_features
from fpad_bench.methods.method import Answer, Method, Setup
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.sources.video import video_clip
from fpad_bench.protocol.views import Clip, Features, Rows, Task
from fpad_bench.runs.answers import checked_answer
from fpad_bench.runs.budget import Budget
from fpad_bench.search.detector import open_detector

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

_MOST_COVERED = 0.2


class Segment(msgspec.Struct, frozen=True):
    start: float
    end: float
    label: str
    score: float


class Found(msgspec.Struct, frozen=True, kw_only=True):
    """`segments` are in order of time; `weaker` ones score under their class's threshold.

    `examples` counts each class's clips, and is 0 for one that was given by name. `usage` and
    `replies` are those of a method that asks a server.
    """

    format: str = "fpad_bench/detections"
    format_version: int = 1
    video: str
    duration: float
    examples: dict[str, int]
    method: str
    backbone: str
    synthetic: bool
    thresholds: dict[str, float]
    segments: list[Segment]
    weaker: list[Segment]
    usage: dict[str, int] = {}
    replies: list[str] = []


def detect(
    video: str | Path,
    examples: str | Path | None = None,
    *,
    text: str | Sequence[str] = (),
    model: str | Path | None = None,
    method: str | type[Method] | None = None,
    settings: Mapping[str, Any] | None = None,
    max_calls: int | None = None,
    backbone: str | Path | None = None,
    threshold: float | None = None,
    device: str = "auto",
) -> Found:
    """Find activities in a video, given example clips of them or their names.

    Args:
        video: The video to search.
        examples: A folder with a folder of trimmed clips for each class, or one class's clips.
        text: In place of `examples`, the name of each activity, such as "high jump".
        model: A file from `run --save-model`, or a method that needs no training, such as "vlm".
            By default, windows are compared through the frozen backbone.
        method: The class of a saved model of your own, or its `package.module:Class`.
        settings: Values that override the config of a method that is given by name.
        max_calls: Refuse, before any is made, if the method needs more calls than this.
        backbone: As for `extract`. By default X-CLIP, or the one that `model` needs.
        threshold: The lowest score to list. By default, for each class, halfway between its median
            and its best score; for "vlm", all segments are listed.
        device: `auto`, `cpu`, `cuda` or `cuda:N`.

    Returns:
        The segments, in seconds, and the weaker ones that lie under the threshold.
    """
    video, clips = Path(video).expanduser(), _classes(examples, text)
    if threshold is not None and not np.isfinite(threshold):
        raise UserError(f"The threshold must be a number, not {threshold}.")
    paths = [video, *(path for one in clips.values() for path in one)]
    durations = {path: video_duration(path) for path in paths}
    if video.resolve() in map(Path.resolve, paths[1:]):
        raise UserError(f"{video}: is among the examples. Move it out of {examples}.")

    labels, by_name = list(clips), examples is None
    partial = _partial_path(paths, labels, model or method)
    setup = Setup(device, partial=partial)
    detector = open_detector(model, method, settings or {}, backbone, setup, by_name)
    finder, extractor = detector.method, detector.extractor
    vectors = _class_vectors(extractor, labels) if by_name and finder.zero_shot else None
    if extractor:
        read = _feature_clips(extractor, durations)
    else:
        read = {path: video_clip(path, 0, duration) for path, duration in durations.items()}
    supports = [[read[path] for path in one] for one in clips.values()]
    answer = _answer(finder, Task(read[video], supports, 0, labels, vectors), Budget(max_calls))
    partial.unlink(missing_ok=True)
    rows, usual = answer.rows, _halfway if detector.hedges else _lowest
    thresholds = {
        label: usual(rows[rows[:, 2] == index, 3]) if threshold is None else threshold
        for index, label in enumerate(labels)
    }
    rows = _uncovered(rows) if detector.hedges else rows
    candidates = [
        Segment(round(start, 2), round(end, 2), labels[int(label)], round(score, 4))
        for start, end, label, score in sorted(rows.tolist())
    ]
    return Found(
        video=str(video),
        duration=durations[video],
        examples={label: len(one) for label, one in clips.items()},
        method=detector.name,
        backbone=detector.backbone,
        synthetic=detector.synthetic,
        thresholds=thresholds,
        segments=[one for one in candidates if one.score >= thresholds[one.label]],
        weaker=[one for one in candidates if one.score < thresholds[one.label]],
        usage=dict(answer.usage),
        replies=list(answer.replies),
    )


def _classes(examples: str | Path | None, text: str | Sequence[str]) -> dict[str, list[Path]]:
    """Each class with its clips; one that is given by name has none."""
    names = [name.strip() for name in ([text] if isinstance(text, str) else text)]
    if (examples is None) == (not names):
        raise UserError("Give either --examples or --text.")
    if not all(names):
        raise UserError('--text needs the name of an activity, such as "high jump".')
    if examples is None:
        return {name: [] for name in names}
    return find_examples(Path(examples).expanduser())


def _partial_path(paths: list[Path], labels: list[str], model: object) -> Path:
    """Where a broken search keeps what it has, for the same search of unchanged files."""
    files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    (folder := cache_root() / "detect").mkdir(parents=True, exist_ok=True)
    return folder / f"{digest([files, labels, str(model)])[:32]}.partial"


def _answer(method: Method, plain: Task, budget: Budget) -> Answer:
    calls, frames = method.cost(plain)
    if calls > budget.left:
        raise UserError(f"The search needs {calls:,} call(s), and --max-calls is {budget.most:,}.")
    if frames is not None:
        note(f"Making {calls:,} call(s), with {frames:,} frames in all.")
    encoded = method.encode_supports([clip for clips in plain.supports for clip in clips])
    supports = [list(islice(encoded, len(clips))) for clips in plain.supports]
    task = plain._replace(query=method.encode_query(plain.query), supports=supports)
    return checked_answer(method.detect(task), len(supports), 0)


def _class_vectors(backbone: "Backbone | None", names: list[str]) -> Features:
    if not (backbone and backbone.text_encoder):
        raise UserError("--text needs a backbone that reads text: an X-CLIP, CLIP or SigLIP.")
    return class_vectors(TextSpace(encoder=backbone.text_encoder), None, names)


def _halfway(scores: Floats) -> float:
    return round(float(np.median(scores) + scores.max()) / 2, 4) if len(scores) else 0.0


def _lowest(scores: Floats) -> float:
    return round(float(scores.min()), 4) if len(scores) else 0.0


def _uncovered(rows: Floats) -> Floats:
    """A method hedges, with many guesses at one event. Keep those that better ones leave free."""
    kept = np.empty((0, 4))
    for row in rows[np.argsort(-rows[:, 3], kind="stable")]:
        shared = np.minimum(kept[:, 1], row[1]) - np.maximum(kept[:, 0], row[0])
        if shared.clip(0).sum() < _MOST_COVERED * (row[1] - row[0]):
            kept = np.vstack([kept, row])
    return kept


def _feature_clips(backbone: "Backbone", durations: dict[Path, float]) -> dict[Path, Clip]:
    """Features are kept in the cache, so that other examples or thresholds cost little."""
    from fpad_bench.backbones.windows import grid_of

    card, (stride, window) = msgspec.to_builtins(feature_card(backbone)), grid_of(backbone)
    kept = {
        path: cache_root() / "detect" / f"{digest([card, content, backbone.device.type])[:32]}.npy"
        for path, content in zip(durations, file_hashes(list(durations)), strict=True)
    }
    lacking = {target: path for path, target in kept.items() if not target.is_file()}
    if faults := write_features(backbone, lacking):
        raise UserError(" ".join(faults.values()))

    def clip(path: Path) -> Clip:
        rows = Rows(np.asarray(np.load(kept[path], mmap_mode="r")), window / 2, stride)
        return Clip(durations[path], lambda: rows)

    return {path: clip(path) for path in durations}
