"""Handing an outside detector's proposals to a method, with each query."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from fpad_bench.common.errors import UserError, examples
from fpad_bench.common.files import sha256_of
from fpad_bench.common.hashing import digest
from fpad_bench.data.predictions import read_predictions
from fpad_bench.data.predictions.alignment import video_ids
from fpad_bench.methods.method import ProposalFile
from fpad_bench.metrics.segments import Floats, Segments
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.views import Clip
from fpad_bench.runs.answers import check_times
from fpad_bench.runs.workload import Opened, Workload


class WithProposals(Source):
    """Its digest covers them, so that a changed file never meets an earlier result."""

    def __init__(self, workload: Workload, proposals: Mapping[str, Floats]) -> None:
        super().__init__(workload.dataset)
        self._inner, self._proposals = workload.inputs.source, proposals
        self.supports = self._inner.supports

    def has(self, video: str) -> bool:
        return self._inner.has(video)

    def digest(self, videos: Collection[str]) -> str:
        rows = (self._proposals[video] for video in sorted(videos) if video in self._proposals)
        contents = [hashlib.sha256(one.tobytes()).hexdigest() for one in rows]
        return digest([self._inner.digest(videos), contents])

    def duration(self, video: str) -> float:
        return self._inner.duration(video)

    def whole(self, video: str) -> Clip:
        return replace(self._inner.whole(video), proposals=self._proposals.get(video))

    def part(self, video: str, start: float, end: float) -> Clip | None:
        return self._inner.part(video, start, end)


def with_proposals(workload: Workload, file: ProposalFile, opened: Opened) -> Workload:
    split, seed = workload.split, str(workload.episodes.spec.seed)
    path = Path(file.path.replace("{split}", split.name).replace("{seed}", seed)).expanduser()
    source = WithProposals(workload, _read(path, workload))
    first = opened.setdefault(("proposals", sha256_of(path)), split)
    if file.trained and set(first.base) != set(split.base):
        raise UserError(
            f"{path}: the same proposals are given for both {first.name} and {split.name}, but a "
            "detector that was trained on one split has seen novel classes of another. Train one "
            "for each split, and write {split} in the path. If yours was not trained on this data "
            "set at all, add --set trained=false."
        )
    return replace(workload, inputs=workload.inputs._replace(source=source))


def _read(path: Path, workload: Workload) -> dict[str, Floats]:
    """Each query's rows of (start, end, score), in an order that the file's does not affect."""
    found, queries = read_predictions(path, labelled=False), workload.episodes.queries
    episode_of = {video: number for number, video in enumerate(queries)}
    ids = video_ids(found.video_names, episode_of)
    if silent := sorted(episode_of.keys() - set(ids)):
        raise UserError(
            f"{path}: says nothing about {len(silent):,} of {len(episode_of):,} query videos "
            f"({examples(silent, 3)}). Where the detector found nothing, write an empty list in "
            "JSON, or a row that holds only the video's id."
        )
    if len(found.score) and found.score.min() < 0:
        raise UserError(
            f"{path}: has the score {found.score.min():g}. Scores are multiplied, so they must not "
            "be negative. If they are logits, apply a sigmoid."
        )
    episode = np.array([episode_of.get(one, -1) for one in ids], np.int64)[found.video]
    order = np.lexsort((found.end, found.start, -found.score, episode))
    order = order[episode[order] >= 0]
    segments = Segments(episode, found.label, found.start, found.end).take(order)
    check_times(path, segments, np.array(list(map(workload.inputs.source.duration, queries))))
    rows = np.column_stack([segments.start, segments.end, found.score[order]])
    rows.flags.writeable = False
    return {
        video: rows[slice(*segments.video.searchsorted([number, number + 1]))]
        for video, number in episode_of.items()
    }
