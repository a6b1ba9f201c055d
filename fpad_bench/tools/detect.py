"""Finding activities in one video, given a few example clips of each."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from fpad_bench.backbones.catalogue import load_backbone, with_defaults
from fpad_bench.backbones.lineage import feature_card
from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.common.progress import with_progress
from fpad_bench.data.features.card import FeatureCard
from fpad_bench.data.video.files import file_sample, find_examples
from fpad_bench.data.video.frames import video_duration
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.method import Method, Setup
from fpad_bench.methods.sliding_window import SlidingWindow
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.sources.video import video_clip
from fpad_bench.protocol.views import Clip, Rows, Task
from fpad_bench.runs.saved_model import read_model
from fpad_bench.tools.extract import write_rows

if TYPE_CHECKING:
    from fpad_bench.backbones.base import Backbone

DEFAULT_BACKBONE = "xclip"
_MOST_COVERED = 0.2


class Segment(msgspec.Struct, frozen=True):
    start: float
    end: float
    label: str
    score: float


class Found(msgspec.Struct, frozen=True, kw_only=True):
    """`segments` are in order of time; `weaker` ones score under their class's threshold."""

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


def detect(
    video: str | Path,
    examples: str | Path,
    *,
    model: str | Path | None = None,
    backbone: str | Path | None = None,
    threshold: float | None = None,
    device: str = "auto",
) -> Found:
    """Segments of `video` that are like the clips in `examples`, which has a folder for each class.

    Without a saved `model` nothing is trained: windows are compared through a frozen `backbone`.
    `threshold` defaults to halfway between a class's middling and best scores.
    """
    video, clips = Path(video).expanduser(), find_examples(Path(examples).expanduser())
    if threshold is not None and not np.isfinite(threshold):
        raise UserError(f"The threshold must be a number, not {threshold}.")
    paths = [video, *(path for one in clips.values() for path in one)]
    durations = {path: video_duration(path) for path in paths}
    if video.resolve() in map(Path.resolve, paths[1:]):
        raise UserError(f"{video}: is among the examples. Move it out of {examples}.")

    method: Method
    if model is None:
        method = SlidingWindow(settings_for(SlidingWindow, "", {}), Setup())
        name, synthetic = "sliding-window", False
        extractor = load_backbone(backbone or DEFAULT_BACKBONE, device)
        seen_through, read = extractor.name, _feature_reader(extractor)
    else:
        method, card = read_model(Path(model).expanduser(), device)
        name, synthetic, seen_through = card.method, card.synthetic, card.backbone
        if card.features:
            read = _feature_reader(_backbone_behind(card.features, backbone, device))
        elif backbone:
            raise UserError(f"{model}: holds its own backbone. Leave out --backbone.")
        else:
            read = _frames

    supports = [
        [method.encode_support(read(path, durations[path])) for path in one]
        for one in with_progress(clips.values(), "Reading examples")
    ]
    query = method.encode_query(read(video, durations[video]))
    labels = list(clips)
    rows = np.array(method.detect(Task(query, supports, 0, labels)), float).reshape(-1, 4)
    thresholds = {
        label: _halfway(rows[rows[:, 2] == index, 3]) if threshold is None else threshold
        for index, label in enumerate(labels)
    }
    candidates = [
        Segment(round(start, 2), round(end, 2), labels[int(label)], round(score, 4))
        for start, end, label, score in sorted(_uncovered(rows).tolist())
    ]
    return Found(
        video=str(video),
        duration=durations[video],
        examples={label: len(one) for label, one in clips.items()},
        method=name,
        backbone=seen_through,
        synthetic=synthetic,
        thresholds=thresholds,
        segments=[one for one in candidates if one.score >= thresholds[one.label]],
        weaker=[one for one in candidates if one.score < thresholds[one.label]],
    )


def _halfway(scores: Floats) -> float:
    return round(float(np.median(scores) + scores.max()) / 2, 4) if len(scores) else 0.0


def _uncovered(rows: Floats) -> Floats:
    """A method hedges, with many guesses at one event. Keep those that better ones leave free."""
    kept = np.empty((0, 4))
    for row in rows[np.argsort(-rows[:, 3], kind="stable")]:
        shared = np.minimum(kept[:, 1], row[1]) - np.maximum(kept[:, 0], row[0])
        if shared.clip(0).sum() < _MOST_COVERED * (row[1] - row[0]):
            kept = np.vstack([kept, row])
    return kept


def _backbone_behind(card: FeatureCard, given: str | Path | None, device: str) -> "Backbone":
    mend = f"The model reads features of {card.backbone}: give those very weights as --backbone."
    if not given and "/" not in card.backbone:
        raise UserError(mend)
    grid = {"fps": card.fps, "stride": round(card.stride_frames or 1)}
    backbone = load_backbone(with_defaults(given or card.backbone, grid), device)
    if backbone.digest() != card.details["weights"]:
        raise UserError(mend)
    return backbone


def _frames(path: Path, duration: float) -> Clip:
    return video_clip(path, 0, duration)


def _feature_reader(backbone: "Backbone") -> Callable[[Path, float], Clip]:
    """Features are kept in the cache, so that other examples or thresholds cost little."""
    from fpad_bench.backbones.windows import grid_of

    card, (stride, window) = msgspec.to_builtins(feature_card(backbone)), grid_of(backbone)

    def read(path: Path, duration: float) -> Clip:
        name = digest([card, file_sample(path), path.stat().st_mtime_ns, backbone.device.type])
        kept = cache_root() / "detect" / f"{name[:32]}.npy"
        if not kept.is_file():
            write_rows(backbone, path, kept)
        rows = Rows(np.asarray(np.load(kept, mmap_mode="r")), window / 2, stride)
        return Clip(duration, lambda: rows)

    return read
