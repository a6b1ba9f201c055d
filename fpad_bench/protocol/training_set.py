"""Which videos, and which parts of them, training may see."""

from collections.abc import Iterable, Mapping

import numpy as np

from fpad_bench.common.hashing import key
from fpad_bench.data.records import Video
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.views import TrainingVideo
from fpad_bench.splits.base_time import Piece
from fpad_bench.splits.split import Split


def development_queries(training: Mapping[str, Video], split: Split) -> dict[str, Video]:
    """The training videos that serve as queries, and so are kept from training.

    These hold a novel class. Those that hold a base class too are shared out by hash.
    """
    base, novel = set(split.base), set(split.novel)

    def is_query(video: Video) -> bool:
        labels = {instance.label for instance in video.instances}
        return bool(labels & novel) and not (labels & base and key("development", video.id) % 2)

    return {name: video for name, video in training.items() if is_query(video)}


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
