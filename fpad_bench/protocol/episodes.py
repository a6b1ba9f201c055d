"""Episodes: each a pure function of the annotations, the split, the seed and its number.

Every draw ranks its candidates by a keyed hash and takes the first, so a candidate that is not
drawn can be added or removed without effect.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.hashing import key, mix, name_keys
from fpad_bench.data.records import Video
from fpad_bench.metrics.kinds import resolved
from fpad_bench.metrics.segments import Indices, Segments
from fpad_bench.protocol.tracks import CUSTOM, FIVE_WAY, find_track

PROTOCOL_VERSION = 1
MOST_EPISODES = 100_000
Keys = NDArray[np.uint64]
_LAST = np.iinfo(np.uint64).max
_FIRST_CLASS, _QUERY, _OTHER_CLASSES, _ORDER, _SUPPORTS = range(5)


class EpisodeSpec(msgspec.Struct, frozen=True, kw_only=True):
    """`negatives` episodes, whose query holds none of their classes, follow the `count` others."""

    track: str = FIVE_WAY.name
    ways: int = FIVE_WAY.ways or 1
    shots: int = FIVE_WAY.shots[0]
    seed: int = 0
    count: int = FIVE_WAY.episodes or 1
    negatives: int = 0
    queries: Literal["test", "training"] = "test"

    def __post_init__(self) -> None:
        for name, value, least, most in (
            ("ways", self.ways, 1, 1000),
            ("shots", self.shots, min(1, *find_track(self.track).shots), 100),
            ("seed", self.seed, 0, 2**32 - 1),
            ("episodes", self.count, 1, MOST_EPISODES),
            ("negatives", self.negatives, 0, MOST_EPISODES),
        ):
            if not least <= value <= most:
                raise UserError(f"{name} must be from {least} to {most:,}, not {value}.")
        if self.queries not in ("test", "training"):
            raise UserError(f"queries must be 'test' or 'training', not {self.queries!r}.")

    @property
    def board_track(self) -> str:
        """The track's name if the episodes are as it declares them, and else "custom"."""
        track = find_track(self.track)
        return track.name if self.has_sizes() and self.shots in track.shots else CUSTOM

    def has_sizes(self, episodes: int | None = None) -> bool:
        """Whether its ways, episodes and negatives are the track's, if that had `episodes`."""
        track = find_track(self.track)
        count = episodes or track.episodes or self.count
        declared = track.ways or self.ways, count, track.negatives_for(count)
        return declared == (self.ways, self.count, self.negatives)


class Support(NamedTuple):
    video: str
    start: float
    end: float


@dataclass(frozen=True)
class Episodes:
    """`offered[episode, slot]` indexes `classes`, and `supports[episode, slot, shot]` `clips`.

    In `truth`, a segment's video is its episode and its label is its slot. `base` are those of
    the classes that are not novel.
    """

    spec: EpisodeSpec
    classes: list[str]
    offered: Indices
    queries: list[str]
    clips: list[Support]
    supports: Indices
    truth: Segments
    base: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.queries)

    @cached_property
    def hashes(self) -> Keys:
        """One for each episode, over all that decides its score but the videos' durations."""
        starts, ends = np.array([clip[1:] for clip in self.clips]).reshape(-1, 2).T
        clips = _timed(name_keys(clip.video for clip in self.clips), starts, ends)
        result = name_keys(self.queries)
        for column in name_keys(self.classes)[self.offered].T:
            result = mix(result, column)
        for column in clips[self.supports].reshape(len(self), -1).T:
            result = mix(result, column)
        np.add.at(result, self.truth.video, _timed(*self.truth[1:]))
        return result

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(self.hashes)

    @property
    def videos(self) -> set[str]:
        return {*self.queries, *(self.clips[row].video for row in np.unique(self.supports))}


def fingerprint_of(hashes: Keys, protocol_version: int = PROTOCOL_VERSION) -> str:
    content = np.append(np.uint64(protocol_version), hashes).astype(">u8")
    return hashlib.sha256(content.tobytes()).hexdigest()


def episodes_for(
    spec: EpisodeSpec,
    novel: Sequence[str],
    query_videos: Mapping[str, Video],
    support_videos: Mapping[str, Video],
    base: Sequence[str] = (),
) -> Episodes:
    """As the spec's track draws them."""
    track = find_track(spec.track)
    offered = {"base": base} if track.offers_base else {}
    return resolved(track.draw)(novel, query_videos, support_videos, spec, **offered)


def draw_episodes(
    novel: Sequence[str],
    query_videos: Mapping[str, Video],
    support_videos: Mapping[str, Video],
    spec: EpisodeSpec,
) -> Episodes:
    classes = sorted(novel)
    if len(classes) < spec.ways:
        raise UserError(
            f"{spec.ways}-way episodes need {spec.ways} novel classes, and the split has "
            f"{len(classes)}. Use another split, or fewer --ways."
        )
    holders = _query_spans(classes, query_videos, spec)
    keys, first, offered = draw_classes(classes, spec)
    positive, negative = np.split(keys, [spec.count])
    queries = _draw_queries(positive, first[: spec.count], holders)
    queries += _draw_negatives(negative, offered[spec.count :], holders, sorted(query_videos))

    clips: list[Support] = []
    supports = np.empty((len(keys), spec.ways, spec.shots), np.int64)
    query_keys = name_keys(queries)
    for index, spans in enumerate(_spans_by_class(classes, support_videos.values())):
        episode, slot = np.nonzero(offered == index)
        class_keys = mix(mix(keys[episode], _SUPPORTS), name_keys([classes[index]]))
        drawn = _draw_supports(class_keys, query_keys[episode], spans, spec.shots, classes[index])
        supports[episode, slot] = len(clips) + drawn
        clips += (Support(video, *span) for video, held in spans.items() for span in held)
    truth = _truth(offered, queries, holders)
    return Episodes(spec, classes, offered, queries, clips, supports, truth)


def each_query_once(
    novel: Sequence[str],
    query_videos: Mapping[str, Video],
    support_videos: Mapping[str, Video],
    spec: EpisodeSpec,
) -> Episodes:
    """One episode, with all classes and no support, for each video that holds a novel class."""
    held = {video for spans in _spans_by_class([*novel], query_videos.values()) for video in spans}
    return without_supports(novel, {name: query_videos[name] for name in held}, spec)


def without_supports(
    novel: Sequence[str], videos: Mapping[str, Video], spec: EpisodeSpec, base: Sequence[str] = ()
) -> Episodes:
    """One episode for each video. It offers all the classes, in the order of their names."""
    _query_spans(sorted(novel), videos, spec)
    classes, queries = sorted([*novel, *base]), sorted(videos)
    spec = msgspec.structs.replace(spec, ways=len(classes), count=len(queries))
    offered = all_classes(classes, spec)
    supports = np.empty((*offered.shape, 0), np.int64)
    truth = _truth(offered, queries, _spans_by_class(classes, videos.values()))
    return Episodes(spec, classes, offered, queries, [], supports, truth, sorted(base))


Spans = dict[str, list[tuple[float, float]]]


def _query_spans(classes: list[str], videos: Mapping[str, Video], spec: EpisodeSpec) -> list[Spans]:
    holders = _spans_by_class(classes, videos.values())
    if lacking := [name for name, held in zip(classes, holders, strict=True) if not held]:
        raise UserError(
            f"No {spec.queries} video is at hand as a query for {examples(lacking)}. "
            "`data check` shows what is missing."
        )
    return holders


def _spans_by_class(classes: list[str], videos: Iterable[Video]) -> list[Spans]:
    spans: dict[str, Spans] = {name: {} for name in classes}
    for video in videos:
        for start, end, label in video.instances:
            if label in spans:
                spans[label].setdefault(video.id, []).append((start, end))
    return [{video: sorted(held[video]) for video in sorted(held)} for held in spans.values()]


def draw_classes(classes: list[str], spec: EpisodeSpec) -> tuple[Keys, Indices, Indices]:
    """Each episode's key, the class that its query is drawn for, and all that it offers.

    None of these depends on the annotations.
    """
    seeded = "episode", PROTOCOL_VERSION, classes, spec.queries, spec.seed
    counts = ("positive", spec.count), ("negative", spec.negatives)
    keys = np.concatenate([mix(key(*seeded, kind), np.arange(n)) for kind, n in counts])
    class_keys = name_keys(classes)

    def ranks(draw: int) -> Keys:
        return mix(mix(keys, draw)[:, None], class_keys)

    first = ranks(_FIRST_CLASS).argmin(axis=1)
    others = ranks(_OTHER_CLASSES)
    others[np.arange(len(keys)), first] = 0
    chosen = others.argsort(axis=1)[:, : spec.ways]
    order = np.take_along_axis(ranks(_ORDER), chosen, axis=1).argsort(axis=1)
    return keys, first, np.take_along_axis(chosen, order, axis=1)


def drawn_classes(classes: list[str], spec: EpisodeSpec) -> Indices:
    """What `draw_episodes` offers."""
    return draw_classes(classes, spec)[2]


def all_classes(classes: list[str], spec: EpisodeSpec) -> Indices:
    """What `without_supports` offers."""
    return np.tile(np.arange(len(classes)), (spec.count, 1))


def _draw_queries(keys: Keys, first: Indices, holders: list[Spans]) -> list[str]:
    queries = np.empty(len(keys), object)
    for index, held in enumerate(holders):
        ranks = mix(mix(keys[first == index], _QUERY)[:, None], name_keys(held))
        queries[first == index] = np.array(list(held), object)[ranks.argmin(axis=1)]
    return list(queries)


def _draw_negatives(
    keys: Keys, offered: Indices, holders: list[Spans], videos: list[str]
) -> list[str]:
    if not len(keys):
        return []
    video_keys = name_keys(videos)
    holds = np.array([[video in held for video in videos] for held in holders])
    queries = []
    for episode_key, classes in zip(keys, offered, strict=True):
        free = np.flatnonzero(~holds[classes].any(axis=0))
        if not len(free):
            raise UserError("Every query video holds a class of some episode: drop --negatives.")
        queries.append(videos[free[mix(mix(episode_key, _QUERY), video_keys[free]).argmin()]])
    return queries


def _draw_supports(keys: Keys, query_keys: Keys, spans: Spans, shots: int, name: str) -> Indices:
    """One clip from each video in turn, then a second from each, and so on."""
    counts = np.array([len(held) for held in spans.values()], np.int64)
    video_keys = name_keys(spans)
    is_query = video_keys == query_keys[:, None]
    fewest = counts.sum() - (is_query @ counts).max(initial=0)
    if fewest < shots:
        raise UserError(
            f"{name} has {fewest} support clip(s) at hand outside the query's video, and "
            f"{shots}-shot episodes need {shots}. Use fewer --shots, or another split."
        )
    ranks = np.where(is_query, _LAST, mix(keys[:, None], video_keys))
    videos = ranks.argsort(axis=1)[:, :shots]
    usable = np.where(np.take_along_axis(is_query, videos, axis=1), 0, counts[videos])[:, None]
    # The axes are episode, turn and video.
    turn = np.arange(counts.max())[:, None]
    clip_ranks = mix(np.take_along_axis(ranks, videos, axis=1)[:, None], turn)
    clips = np.where(turn < usable, clip_ranks, _LAST).argsort(axis=1)[:, :shots]
    rows = clips + (counts.cumsum() - counts)[videos][:, None]
    flat = (len(keys), rows.shape[1] * rows.shape[2])
    real_first = (turn[:shots] >= usable).reshape(flat).argsort(axis=1, kind="stable")
    return np.take_along_axis(rows.reshape(flat), real_first[:, :shots], axis=1)


def _truth(offered: Indices, queries: list[str], holders: list[Spans]) -> Segments:
    rows = [
        (episode, slot, *span)
        for episode, (classes, query) in enumerate(zip(offered.tolist(), queries, strict=True))
        for slot, index in enumerate(classes)
        for span in holders[index].get(query, ())
    ]
    episode, slot, start, end = np.array(rows).T
    return Segments(episode.astype(np.int64), slot.astype(np.int64), start, end)


def _timed(keys: NDArray, start: NDArray, end: NDArray) -> Keys:
    start_ms, end_ms = (np.rint(times * 1000).astype(np.int64) for times in (start, end))
    return mix(mix(keys, start_ms), end_ms)
