"""Which time of the training videos a split leaves to train on."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from fpad_bench.common.errors import examples
from fpad_bench.common.progress import note
from fpad_bench.data.records import Instance, Video
from fpad_bench.splits.split import Split

_USUAL_SHOTS = 5


class Piece(NamedTuple):
    """A stretch free of other than base classes. `end` is infinite at the video's own end."""

    video: str
    start: float
    end: float
    instances: list[Instance]


def base_pieces(videos: Iterable[Video], base: Collection[str]) -> list[Piece]:
    """Cut out the time of every other class; a base instance that loses any time is dropped."""
    pieces: list[Piece] = []
    for video in sorted(videos):
        instances = sorted(video.instances)
        gaps = list(_gaps([one for one in instances if one.label not in base]))
        starts = [start for start, _ in gaps]
        held: defaultdict[int, list[Instance]] = defaultdict(list)
        for one in instances:
            if one.label in base:
                at = bisect_right(starts, max(one.start, 0)) - 1
                if at >= 0 and one.end <= gaps[at][1]:
                    held[at].append(one)
        pieces += (Piece(video.id, *gaps[at], whole) for at, whole in held.items())
    return pieces


def lost_instances(videos: Collection[Video], base: Collection[str]) -> dict[str, tuple[int, int]]:
    """For each base class, how many of its instances the cuts take, and how many it had."""
    had = Counter(one.label for video in videos for one in video.instances)
    kept = Counter(one.label for piece in base_pieces(videos, base) for one in piece.instances)
    return {name: (had[name] - kept[name], had[name]) for name in sorted(base)}


def emptied_classes(losses: Mapping[str, tuple[int, int]]) -> list[str]:
    return [name for name, (lost, had) in losses.items() if 0 < lost == had]


def note_training_data(videos: Collection[Video], split: Split) -> None:
    """Say what the base classes lose, and which novel classes have few supports."""
    counts = Counter(one.label for video in videos for one in video.instances)
    if few := [name for name in split.novel if 0 < counts[name] < _USUAL_SHOTS]:
        note(f"{split.name}: too few instances for {_USUAL_SHOTS} shots of {examples(few)}.")
    losses = lost_instances(videos, set(split.base))
    lost, had = map(sum, zip(*losses.values(), strict=True))
    emptied = emptied_classes(losses)
    if lost:
        note(
            f"{split.name}: cutting out novel time loses {lost:,} of {had:,} base instances "
            f"({lost / had:.0%})" + (f", and all of {examples(emptied)}." if emptied else ".")
        )


def _gaps(cuts: list[Instance]) -> Iterator[tuple[float, float]]:
    start = 0.0
    for cut in cuts:
        if cut.start > start:
            yield start, cut.start
        start = max(start, cut.end)
    yield start, math.inf
