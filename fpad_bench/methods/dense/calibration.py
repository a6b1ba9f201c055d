"""Episodes of the base classes, put to the trained Locator, to fit the logistic models to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from fpad_bench.methods.dense.classes import classes_of
from fpad_bench.methods.dense.heads import Heads
from fpad_bench.methods.dense.scoring import Proposals, evidence
from fpad_bench.methods.dense.search import Search
from fpad_bench.methods.dense.supports import BaseSupports, any_shots
from fpad_bench.methods.dense.trunk import DenseTrunk
from fpad_bench.metrics.segments import Floats, tiou
from fpad_bench.protocol.views import Task, TrainingSet

_QUERIES = 50
_EPISODES_PER_QUERY = 3
_PROPOSALS_FOR_IDENTITY = 10
_HIT_TIOU = 0.5


class Examples(NamedTuple):
    inputs: NDArray
    targets: NDArray
    importance: NDArray


class BaseEpisodes:
    """Each holds a query's own class. With one way, another class is then offered alone."""

    def __init__(self, data: TrainingSet, trunk: DenseTrunk, heads: Heads) -> None:
        self.data, self.trunk, self.heads = data, trunk, heads
        self.supports, self.rng = BaseSupports(data, trunk), np.random.default_rng(data.seed)

    def examples(self) -> tuple[Examples, Examples]:
        """For the hit model, and for the identity model."""
        trunk, hits, identities = self.trunk, [], []
        for query in self._queries():
            clip, segments, labels = self.data.videos[query]
            shown = int(self.rng.choice(labels))
            phases = torch.tensordot(trunk.phases.lacks[shown], trunk.phases.differences, 1)
            search = Search(clip, trunk, self.heads.locator, F.normalize(phases, dim=-1))
            for offered in self._offers(shown):
                classes = classes_of(self._task(offered, query, search), trunk, self.heads)
                proposals = search.proposals(classes.log_seconds[0], classes.looks[0])
                # Each query counts once, however many proposals it has.
                best = np.argsort(-proposals.score, kind="stable")[:_PROPOSALS_FOR_IDENTITY]
                share = proposals.score[best] / proposals.score[best].sum()
                for slot, label in enumerate(offered):
                    hit, identity = evidence(proposals, classes.directions, slot)
                    is_held = np.full(len(best), label in labels)
                    identities.append(Examples(identity[best], is_held, share))
                    if label == shown:
                        is_hit = hits_among(proposals, segments[labels == label])
                        hits.append(Examples(hit, is_hit, np.ones(len(hit))))
        return _joined(hits), _joined(identities)

    def _queries(self) -> list[int]:
        """Long videos are preferred: a short piece of one is unlike any query in testing."""
        seconds = np.array([video.clip.duration for video in self.data.videos])
        count = min(_QUERIES, len(seconds))
        return self.rng.choice(len(seconds), count, False, seconds / seconds.sum()).tolist()

    def _offers(self, shown: int) -> Iterator[list[int]]:
        others = [label for label in sorted(self.supports.holders) if label != shown]
        for _ in range(_EPISODES_PER_QUERY):
            rivals = self.rng.permutation(others).tolist()
            yield [shown, *rivals[: self.data.ways - 1]]
            if self.data.ways == 1 and rivals:
                yield rivals[:1]

    def _task(self, offered: list[int], query: int, search: Search) -> Task:
        if self.data.class_vectors is not None:
            vectors = self.data.class_vectors[offered]
            return Task(search, [[] for _ in offered], class_vectors=vectors)
        shots = any_shots(self.trunk.settings, self.rng)
        return Task(search, [self.supports.draw(one, query, shots, self.rng) for one in offered])


def hits_among(proposals: Proposals, instances: Floats) -> NDArray[np.bool_]:
    """Which proposals are hits: for each instance, the best one that overlaps it enough."""
    enough = tiou(proposals.start[:, None], proposals.end[:, None], *instances.T) >= _HIT_TIOU
    best = (enough * proposals.score[:, None]).argmax(axis=0)
    return np.isin(np.arange(len(enough)), best[enough.any(axis=0)])


def _joined(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
