"""Finding activities in one video, given a few example clips or the name of each."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np

from fpad_bench.backbones.catalogue import load_backbone, with_defaults
from fpad_bench.backbones.lineage import feature_card
from fpad_bench.backbones.text import class_vectors
from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import digest
from fpad_bench.common.locations import cache_root
from fpad_bench.data.features.card import FeatureCard, TextSpace
from fpad_bench.data.video.files import find_examples
from fpad_bench.data.video.frames import video_duration
from fpad_bench.data.video.hashes import file_hashes
from fpad_bench.extraction.extract import write_features
from fpad_bench.methods.configs import settings_for
from fpad_bench.methods.method import Method, Setup
from fpad_bench.methods.sliding_window import SlidingWindow
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.sources.video import video_clip
from fpad_bench.protocol.views import Clip, Features, Rows, Task
from fpad_bench.runs.answers import checked_answer
from fpad_bench.runs.saved_model import read_model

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
    """`segments` are in order of time; `weaker` ones score under their class's threshold.

    `examples` counts each class's clips, and is 0 for one that was given by name.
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


class _About(NamedTuple):
    method: str
    backbone: str
    synthetic: bool


def detect(
    video: str | Path,
    examples: str | Path | None = None,
    *,
    text: str | Sequence[str] = (),
    model: str | Path | None = None,
    backbone: str | Path | None = None,
    threshold: float | None = None,
    device: str = "auto",
) -> Found:
    """Find activities in a video, given example clips of them or their names.

    Args:
        video: The video to search.
        examples: A folder with a folder of trimmed clips for each class, or one class's clips.
        text: In place of `examples`, the name of each activity, such as "high jump".
        model: A file from `run --save-model`. Without one nothing is trained, and windows are
            compared through the frozen backbone.
        backbone: As for `extract`. By default X-CLIP, or the one that `model` needs.
        threshold: The lowest score to list. By default, for each class, halfway between its median
            and its best score.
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
    method, extractor, about = _detector(model, backbone, device, by_name)
    vectors = _class_vectors(extractor, labels) if by_name else None
    if extractor:
        read = _feature_clips(extractor, durations)
    else:
        read = {path: video_clip(path, 0, duration) for path, duration in durations.items()}
    encoded = method.encode_supports([read[path] for path in paths[1:]])
    supports = [list(islice(encoded, len(one))) for one in clips.values()]
    task = Task(method.encode_query(read[video]), supports, 0, labels, vectors)
    rows = checked_answer(method.detect(task), len(labels), 0).rows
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
        method=about.method,
        backbone=about.backbone,
        synthetic=about.synthetic,
        thresholds=thresholds,
        segments=[one for one in candidates if one.score >= thresholds[one.label]],
        weaker=[one for one in candidates if one.score < thresholds[one.label]],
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


def _detector(
    model: str | Path | None, backbone: str | Path | None, device: str, by_name: bool
) -> tuple[Method, "Backbone | None", _About]:
    """The method, and the backbone that makes its features unless it reads frames itself."""
    if model is None:
        extractor = load_backbone(backbone or DEFAULT_BACKBONE, device)
        windows = SlidingWindow(settings_for(SlidingWindow, "", {}), Setup())
        return windows, extractor, _About("sliding-window", extractor.name, False)
    method, card = read_model(Path(model).expanduser(), device)
    if card.zero_shot != by_name:
        reads, option = ("names", "--text") if card.zero_shot else ("examples", "--examples")
        raise UserError(f"{model}: was trained to work from {reads}. Give {option}.")
    if backbone and not card.features:
        raise UserError(f"{model}: holds its own backbone. Leave out --backbone.")
    behind = _backbone_behind(card.features, backbone, device) if card.features else None
    return method, behind, _About(card.method, card.backbone, card.synthetic)


def _class_vectors(backbone: "Backbone | None", names: list[str]) -> Features:
    if not (backbone and backbone.text_encoder):
        raise UserError("--text needs a backbone that reads text: an X-CLIP, CLIP or SigLIP.")
    return class_vectors(TextSpace(encoder=backbone.text_encoder), None, names)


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
    if not given and "/" not in card.backbone and not Path(card.backbone).is_dir():
        raise UserError(mend)
    grid = {"fps": card.fps, "stride": round(card.stride_frames or 1)}
    backbone = load_backbone(with_defaults(given or card.backbone, grid), device)
    if backbone.digest() != card.details["weights"]:
        raise UserError(mend)
    backbone.resample = card.details.get("resample")
    return backbone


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
