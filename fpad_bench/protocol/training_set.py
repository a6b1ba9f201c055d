"""Which videos, and which parts of them, training may see."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from fpad_bench.common.hashing import key
from fpad_bench.data.records import Instance, Video
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.views import TrainingVideo
from fpad_bench.splits.split import Split


class Piece(NamedTuple):
    """A stretch free of other than base classes. `end` is infinite at the video's own end."""

    video: str
    start: float
    end: float
    instances: list[Instance]


def development_queries(training: Mapping[str, Video], split: Split) -> dict[str, Video]:
    """The training videos that serve as queries, and so are kept from training.

    These hold a novel class. Those that hold a base class too are shared out by hash.
    """
    base, novel = set(split.base), set(split.novel)

    def is_query(video: Video) -> bool:
        labels = {instance.label for instance in video.instances}
        return bool(labels & novel) and not (labels & base and key("development", video.id) % 2)

    return {name: video for name, video in training.items() if is_query(video)}


def base_pieces(videos: Iterable[Video], base: Collection[str]) -> list[Piece]:
    """Cut out the time of every other class; a base instance that loses any time is dropped."""
    pieces = []
    for video in sorted(videos):
        wanted = sorted(one for one in video.instances if one.label in base)
        cuts = sorted(one for one in video.instances if one.label not in base)
        for start, end in _gaps(cuts):
            if whole := [one for one in wanted if start <= max(one.start, 0) and one.end <= end]:
                pieces.append(Piece(video.id, start, end, whole))
    return pieces


def training_videos(
    pieces: Iterable[Piece], base: list[str], source: Source
) -> list[TrainingVideo]:
    label_of = {name: label for label, name in enumerate(base)}
    videos = []
    for piece in pieces:
        if clip := source.part(piece.video, piece.start, piece.end):
            times = np.array([one[:2] for one in piece.instances]) - piece.start
            segments = times.clip(0, clip.duration)
            labels = np.array([label_of[one.label] for one in piece.instances])
            if (inside := segments[:, 1] > segments[:, 0]).any():
                videos.append(TrainingVideo(clip, segments[inside], labels[inside]))
    return videos


def _gaps(cuts: list[Instance]) -> Iterator[tuple[float, float]]:
    start = 0.0
    for cut in cuts:
        if cut.start > start:
            yield start, cut.start
        start = max(start, cut.end)
    yield start, math.inf
