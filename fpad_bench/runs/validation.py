"""Validation inside `train`. It is made from the training set alone, which has no novel time."""

import operator
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import key
from fpad_bench.common.progress import labelled
from fpad_bench.data.records import Instance, Video
from fpad_bench.methods.method import Method
from fpad_bench.metrics.episodes import match_episodes
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.protocol.episodes import Episodes, EpisodeSpec, episodes_for
from fpad_bench.protocol.holding_out import held_out_videos
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.tracks import find_track
from fpad_bench.protocol.training_set import training_videos
from fpad_bench.protocol.views import Clip, TrainingSet
from fpad_bench.runs.job import ClassText
from fpad_bench.runs.testing import Tester
from fpad_bench.splits.base_time import base_pieces


class _Clips(Source):
    def __init__(self, clips: dict[str, Clip]) -> None:
        self._clips, self.supports = clips, {}

    def duration(self, video: str) -> float:
        return self._clips[video].duration

    def whole(self, video: str) -> Clip:
        return self._clips[video]


@dataclass(frozen=True, repr=False)
class Validation:
    """Fixed episodes of held-out base data. `classes` are their labels in the whole `data`."""

    classes: list[int]
    _episodes: Episodes
    _source: Source
    _text: ClassText
    _tiou: tuple[float, ...]

    def __len__(self) -> int:
        return len(self._episodes)

    def score(self, method: Method) -> float:
        """The method's pooled mAP as it is now, from 0 to 1, at the tIoU that the track ranks by.

        It calls `encode_*` and `detect` as testing does, so switch dropout off first.
        """
        episodes = self._episodes
        with labelled("validation"):
            found = Tester(method, episodes, self._source, self._text).predict()
        ap = match_episodes(episodes.offered, episodes.truth, found).pooled_ap(
            len(episodes.classes)
        )
        rows = [name not in episodes.base for name in episodes.classes]
        return float(np.nanmean(ap[rows][:, list(map(THRESHOLDS.index, self._tiou))]))


def hold_out(
    data: TrainingSet,
    *,
    classes: int | Collection[int] = 0,
    videos: float = 0.3,
    episodes: int = 200,
    shots: int = 1,
    seed: int | None = None,
) -> tuple[TrainingSet, Validation]:
    """Divide the base data into a smaller training set and episodes to validate on.

    Args:
        data: What `Method.train` gets.
        classes: How many base classes to keep from training, or their labels. The episodes then
            offer only these. With 0, they offer all base classes.
        videos: The share of each class's videos that is kept from training, to be queries.
        episodes: How many episodes hold one of their classes. The track's negatives come on top.
        shots: Supports for each class. A track without supports ignores this and `episodes`.
        seed: Decides what is held out, and the episodes. By default `data.seed`.

    Returns:
        The training set, whose labels count from 0 again, and the validation.
    """
    seed = data.seed if seed is None else seed
    names = [f"base class {label:04}" for label in range(data.classes)]
    clips = {f"piece {number:06}": one.clip for number, one in enumerate(data.videos)}
    pieces = dict(zip(clips, _as_videos(data, list(clips), names), strict=True))
    origin_of = dict(zip(clips, data.origins or range(len(clips)), strict=True))
    labels: dict[int, set[str]] = {}
    for name, piece in pieces.items():
        labels.setdefault(origin_of[name], set()).update(one.label for one in piece.instances)
    held_out = held_out_videos(labels, videos, seed)
    queries = {name: one for name, one in pieces.items() if origin_of[name] in held_out}
    supports = rest = {name: one for name, one in pieces.items() if name not in queries}
    if data.examples:
        supports = {}
        for label, examples in zip(names, data.examples, strict=True):
            for number, clip in enumerate(examples):
                clips[name := f"example {number} of {label}"] = clip
                supports[name] = Video(name, None, None, (Instance(0, clip.duration, label),))

    track, source = find_track(data.track), _Clips(clips)
    shots = 0 if track.is_zero_shot else shots
    usable = _usable(names, queries.values(), supports.values(), shots)
    unseen = _chosen(classes, usable, data.classes, seed)
    offered = unseen or usable
    spec = EpisodeSpec(
        track=track.name,
        ways=min(data.ways, len(offered)),
        shots=shots,
        seed=seed,
        count=episodes,
        queries="training",
    )
    if track.episodes:
        spec = replace(spec, negatives=episodes * track.negatives // track.episodes)
    others = [names[label] for label in usable if label not in offered]
    drawn = episodes_for(spec, [names[label] for label in offered], queries, supports, others)
    text = _text(data, list(map(names.index, drawn.classes)))
    validation = Validation(offered, drawn, source, text, data.tiou)

    kept = [label for label in range(data.classes) if label not in unseen]
    base = [names[label] for label in kept]
    left = [
        (video, origin_of[piece.video])
        for piece in base_pieces(rest.values(), set(base))
        for video in training_videos([piece], base, source)
    ]
    if not left:
        raise UserError("`hold_out` leaves nothing to train on. Hold out fewer classes.")
    text = _text(data, kept)
    training = data._replace(
        videos=[video for video, _ in left],
        origins=[origin for _, origin in left],
        classes=len(kept),
        class_names=text.names,
        class_vectors=text.vectors,
        examples=data.examples and [data.examples[label] for label in kept],
    )
    return training, validation


def _as_videos(data: TrainingSet, ids: Sequence[str], names: Sequence[str]) -> Iterator[Video]:
    for name, (clip, segments, labels) in zip(ids, data.videos, strict=True):
        rows = zip(segments.tolist(), labels, strict=True)
        instances = tuple(Instance(start, end, names[label]) for (start, end), label in rows)
        yield Video(name, None, clip.duration, instances)


def _usable(
    names: Sequence[str], queries: Collection[Video], supports: Collection[Video], shots: int
) -> list[int]:
    """The classes that have a query, and enough supports in other videos."""
    asked = {one.label for video in queries for one in video.instances}
    shown = Counter(one.label for video in supports for one in video.instances)
    usable = [label for label, name in enumerate(names) if name in asked and shown[name] >= shots]
    if not usable:
        raise UserError(
            f"`hold_out` finds no base class with a video to spare and {shots} other instance(s)."
        )
    return usable


def _chosen(wanted: int | Collection[int], usable: list[int], total: int, seed: int) -> list[int]:
    if isinstance(wanted, Collection):
        if not (chosen := set(map(operator.index, wanted))) <= set(usable):
            raise UserError(f"`hold_out` can hold out only these classes: {usable}.")
        return sorted(chosen)
    if not 0 <= wanted <= (most := min(len(usable), total - 1)):
        raise UserError(f"`hold_out` can hold out from 0 to {most} classes here, not {wanted}.")
    return sorted(sorted(usable, key=lambda label: key("held-out class", seed, label))[:wanted])


def _text(data: TrainingSet, labels: list[int]) -> ClassText:
    return ClassText(
        data.class_names and [data.class_names[label] for label in labels],
        None if data.class_vectors is None else data.class_vectors[labels],
    )
