"""A split in the layout that ActionFormer and OpenTAD read, with all novel time cut out."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fpad_bench.common.documents import read_document
from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import check_writable, write_bytes, write_json
from fpad_bench.common.progress import note, with_progress
from fpad_bench.data.features.card import FeatureCard
from fpad_bench.data.features.store import open_features
from fpad_bench.exchange.episode_file import write_chosen
from fpad_bench.protocol.holding_out import held_out_videos
from fpad_bench.protocol.tracks import find_track
from fpad_bench.protocol.training_set import development_queries, training_videos
from fpad_bench.protocol.views import Clip
from fpad_bench.runs.inputs import InputChoice
from fpad_bench.runs.spec import EpisodeChoice, Queries
from fpad_bench.runs.workload import Workload, open_workload

FORMAT = "fpad_bench/export"
FORMAT_VERSION = 1
_ANY_CLASS = "action"
# OpenTAD rounds times down to whole frames, so a row should have many.
_LEAST_FRAMES = 32


class Export(msgspec.Struct, kw_only=True):
    """The content of export.json. `actionformer` and `opentad` are values for their configs."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    dataset: str
    synthetic: bool
    split: str
    split_hash: str
    features: str
    classes: list[str]
    #: How many feature files each subset has.
    subsets: dict[str, int]
    actionformer: dict[str, Any]
    opentad: dict[str, Any]


class _Frames(NamedTuple):
    """The grid of rows, in the whole frames that both code bases count in."""

    stride: int
    window: int


class _Item(NamedTuple):
    """One feature file. `instances` are (start, end, label), in the clip's time."""

    name: str
    video: str
    subset: str
    clip: Clip
    instances: list[tuple[float, float, str]]


def export_split(
    dataset: str,
    out: str | Path,
    *,
    track: str = EpisodeChoice.track,
    split: str | Path | None = None,
    queries: Queries = EpisodeChoice.queries,
    features: str | Path | None = None,
    data: str | Path | None = None,
    class_agnostic: bool = False,
    validation: float = 0,
) -> Export:
    """Write a split's base classes and test videos for ActionFormer or OpenTAD.

    Args:
        dataset: "thumos14", "toy", or a folder's name in the data root.
        out: A new folder, or an earlier export of the same split.
        track, split, queries, features, data: As for `run`.
        class_agnostic: Give every instance the one label "action", to train for proposals.
        validation: The share of base videos that form the subset "validation".

    Returns:
        The content of export.json, with the values to set in the detector's config.
    """
    choice = EpisodeChoice.from_arguments(locals())
    out, is_by_name = Path(out).expanduser(), find_track(track).is_zero_shot
    # With supports, no episode is exported, so any split must do.
    fewest = {} if is_by_name else {"ways": 1, "episodes": 1, "negatives": 0}
    wanted = InputChoice(("features",), features)
    workload = open_workload(EpisodeChoice.from_arguments(vars(choice) | fewest), wanted)
    _check_folder(out, workload)
    workload.note_missing()

    found = open_features(workload.dataset, features)
    frames = _frames(found.card)
    items = [*_training_items(workload, frames, class_agnostic, validation)]
    items += _test_items(workload)
    # ActionFormer counts the classes that occur, and the cuts can empty one.
    classes = sorted({label for item in items for *_, label in item.instances})
    if not classes:
        raise UserError(f"No base instance of split {workload.split.name} is left to train on.")
    if not class_agnostic and (emptied := sorted({*workload.split.base} - {*classes})):
        note(f"No instance of {examples(emptied)} is left, so classes.txt leaves that out.")
    subsets = Counter(item.subset for item in items)
    export = Export(
        dataset=workload.dataset.name,
        synthetic=workload.dataset.card.synthetic,
        split=workload.split.name,
        split_hash=workload.split.hash,
        features=found.name,
        classes=classes,
        subsets=dict(sorted(subsets.items())),
        actionformer={
            "feat_stride": frames.stride,
            "num_frames": frames.window,
            "input_dim": found.width,
            "num_classes": len(classes),
        },
        opentad={
            "feature_stride": frames.stride,
            "offset_frames": frames.window // 2,
            "in_channels": found.width,
            "num_classes": len(classes),
        },
    )

    # The annotations go last, so that an export that was cut short cannot be trained on.
    write_json(out / "export.json", export)
    for stale in ("annotations.json", "episodes.json", "test_classes.txt"):
        (out / stale).unlink(missing_ok=True)
    check_writable(out / "features")
    for item in with_progress(items, "Writing features"):
        np.save(out / "features" / f"{item.name}.npy", item.clip.features)
    _write_lines(out / "classes.txt", classes)
    if is_by_name:
        write_chosen(choice, out / "episodes.json")
        _write_lines(out / "test_classes.txt", workload.episodes.classes)
    label_ids = {name: number for number, name in enumerate(classes)}
    database = {item.name: _entry(item, frames, label_ids) for item in items}
    header = {"format": f"{FORMAT}/annotations", "format_version": FORMAT_VERSION}
    write_json(out / "annotations.json", header | {"database": database})
    return export


def _check_folder(out: Path, workload: Workload) -> None:
    if (out / "export.json").is_file():
        earlier = read_document(out / "export.json", Export, FORMAT, FORMAT_VERSION)
        if (earlier.dataset, earlier.split_hash) != (workload.dataset.name, workload.split.hash):
            raise UserError(
                f"{out}: holds an export of {earlier.dataset}'s split {earlier.split}. "
                "Give each split a folder of its own."
            )
    elif any(out.glob("[!.]*")):
        raise UserError(f"{out}: is not empty, and is not an export. Give a new folder.")
    check_writable(out)


def _training_items(
    workload: Workload, frames: _Frames, class_agnostic: bool, share: float
) -> Iterator[_Item]:
    base, labels = workload.split.base, dict[str, set[str]]()
    for piece in workload.pieces:
        labels.setdefault(piece.video, set()).update(one.label for one in piece.instances)
    held_out = held_out_videos(labels, share, seed=0) if share else set()
    parts: Counter[str] = Counter()
    for piece in workload.pieces:
        for clip, segments, numbers in training_videos([piece], base, workload.inputs.source):
            names = [_ANY_CLASS if class_agnostic else base[number] for number in numbers]
            # Both code bases start a file's time with its first row's window.
            zero = float(clip.centres[0]) - clip.stride * frames.window / frames.stride / 2
            spans = (segments - zero).clip(min=0).round(4).T.tolist()
            # Without their labels, two instances can be the same one.
            instances = sorted({*zip(*spans, names, strict=True)})
            parts[piece.video] += 1
            subset = "validation" if piece.video in held_out else "training"
            name = f"{piece.video}_part{parts[piece.video]}"
            if inside := [one for one in instances if one[0] < one[1]]:
                yield _Item(name, piece.video, subset, clip.cut(zero, clip.duration), inside)


def _test_items(workload: Workload) -> Iterator[_Item]:
    """Every test video, since a choice among them would tell which hold a novel class."""
    dataset, source = workload.dataset, workload.inputs.source
    videos = dataset.test
    if workload.episodes.spec.queries == "training":
        videos = development_queries(dataset.training, workload.split)
    for video in filter(source.has, videos):
        yield _Item(video, video, "test", source.whole(video), [])


def _frames(card: FeatureCard) -> _Frames:
    """The features' own frames if they will do. Else a finer unit, which `fps` then counts."""
    stride = card.stride_seconds or card.stride_frames or 1
    window = (card.window_seconds if card.stride_seconds else card.window_frames) or stride
    if card.stride_frames and not card.stride_seconds and stride % 1 == window % 2 == 0:
        return _Frames(int(stride), int(window))
    ratio = Fraction(window / stride).limit_denominator(1000)
    unit = 2 * math.ceil(_LEAST_FRAMES / 2 / ratio.denominator)
    return _Frames(unit * ratio.denominator, unit * ratio.numerator)


def _entry(item: _Item, frames: _Frames, label_ids: Mapping[str, int]) -> dict[str, Any]:
    fps = frames.stride / item.clip.stride
    # OpenTAD takes the rate from these two.
    count = math.ceil(item.clip.duration * fps - 1e-6)
    return {
        "subset": item.subset,
        "source": item.video,
        "duration": count / fps,
        "frame": count,
        "fps": fps,
        "annotations": [
            {"segment": [start, end], "label": label, "label_id": label_ids[label]}
            for start, end, label in item.instances
        ],
    }


def _write_lines(path: Path, lines: list[str]) -> None:
    write_bytes(path, "".join(f"{line}\n" for line in lines).encode())
