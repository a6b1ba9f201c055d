"""Episodes of the base classes, put to the trained Locator, to fit the logistic models to."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F

from fpad_bench.methods.dense.scoring import Proposals, evidence
from fpad_bench.methods.dense.search import Search
from fpad_bench.methods.parts.batches import videos_by_class
from fpad_bench.methods.parts.prototypes import Prototype
from fpad_bench.metrics.segments import Floats, tiou
from fpad_bench.protocol.views import Task, TrainingSet

if TYPE_CHECKING:
    from fpad_bench.methods.dense.method import Dense

_QUERIES = 60
_EPISODES_PER_QUERY = 4
_HIT_TIOU = 0.5


class Examples(NamedTuple):
    inputs: NDArray
    targets: NDArray
    importance: NDArray


class BaseEpisodes:
    """Each holds a query's own class. With one way, another class is then offered alone."""

    def __init__(self, method: "Dense", data: TrainingSet) -> None:
        self.method, self.data, self.rng = method, data, np.random.default_rng(data.seed)
        self.holders = videos_by_class(data)
        self._support = cache(self._read_support)

    def examples(self) -> tuple[Examples, Examples]:
        """For the hit model, and for the identity model."""
        trunk, hits, identities = self.method.trunk, [], []
        for query in self.rng.permutation(len(self.data.videos))[:_QUERIES].tolist():
            clip, segments, labels = self.data.videos[query]
            shown = int(self.rng.choice(labels))
            phases = torch.tensordot(trunk.phases.lacks[shown], trunk.phases.differences, 1)
            search = Search(clip, trunk, self.method.heads, F.normalize(phases, dim=-1))
            for offered in self._offers(shown):
                classes, log_seconds = self.method.classes_of(self._task(offered, query, search))
                proposals = search.proposals(log_seconds[0])
                any_hit = hits_among(proposals, segments)
                # Each query counts once, however many instances it has.
                share = any_hit[any_hit] / max(any_hit.sum(), 1)
                for slot, label in enumerate(offered):
                    hit, identity = evidence(proposals, classes, slot)
                    is_hit = hits_among(proposals, segments[labels == label])
                    identities.append(Examples(identity[any_hit], is_hit[any_hit], share))
                    if label == shown:
                        hits.append(Examples(hit, is_hit, np.ones(len(hit))))
        return _joined(hits), _joined(identities)

    def _offers(self, shown: int) -> Iterator[list[int]]:
        others = [label for label in sorted(self.holders) if label != shown]
        for _ in range(_EPISODES_PER_QUERY):
            rivals = self.rng.permutation(others).tolist()
            yield [shown, *rivals[: self.data.ways - 1]]
            if self.data.ways == 1 and rivals:
                yield rivals[:1]

    def _task(self, offered: list[int], query: int, search: Search) -> Task:
        if self.data.class_vectors is not None:
            vectors = self.data.class_vectors[offered]
            return Task(search, [[] for _ in offered], class_vectors=vectors)
        shots = range(self.method.settings.train_shots)
        return Task(search, [[self._any_support(label, query) for _ in shots] for label in offered])

    def _any_support(self, label: int, query: int) -> Prototype:
        video = self.rng.choice([one for one in self.holders[label] if one != query] or [query])
        instances = np.flatnonzero(self.data.videos[video].labels == label)
        return self._support(video, self.rng.choice(instances))

    def _read_support(self, video: int, instance: int) -> Prototype:
        clip, segments, _ = self.data.videos[video]
        return self.method.read_support(clip.cut(*segments[instance]))


def hits_among(proposals: Proposals, instances: Floats) -> NDArray[np.bool_]:
    """Which proposals are hits: for each instance, the best one that overlaps it enough."""
    enough = tiou(proposals.start[:, None], proposals.end[:, None], *instances.T) >= _HIT_TIOU
    best = (enough * proposals.score[:, None]).argmax(axis=0)
    return np.isin(np.arange(len(enough)), best[enough.any(axis=0)])


def _joined(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))
