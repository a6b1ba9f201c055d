"""`dense`: training on the base videos, and detection in a whole query at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from fpad_bench.methods.dense import scoring
from fpad_bench.methods.dense.buffers import BufferSampler
from fpad_bench.methods.dense.calibration import BaseEpisodes
from fpad_bench.methods.dense.losses import locating_losses
from fpad_bench.methods.dense.network import Locator
from fpad_bench.methods.dense.search import Search, comparable
from fpad_bench.methods.dense.settings import TEST_SETTINGS, DenseSettings
from fpad_bench.methods.dense.timeline import Timeline
from fpad_bench.methods.parts.feature_trunk import FeatureTrunk
from fpad_bench.methods.parts.learned import LearnedMethod
from fpad_bench.methods.parts.prototypes import Prototype, class_means, unit
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.methods.parts.whitening import whitening_of
from fpad_bench.metrics.episodes import MOST_DETECTIONS
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Features, Task, TrainingSet

_CLASS_WHITENING_FLOOR = 0.2
_VIDEOS_FOR_WHITENING = 200
_CELLS_FOR_WHITENING = 256
# In a class's expected length, the mean of all classes counts as this many supports.
_PRIOR_SHOTS = 2 / 3


class Heads(nn.Module):
    """All that `dense` learns beside the trunk."""

    def __init__(self, feature_width: int, width: int, settings: DenseSettings) -> None:
        super().__init__()
        self.locator = Locator(settings)
        self.register_buffer("class_whitening", torch.eye(width))
        self.register_buffer("usual_name", torch.zeros(feature_width))
        self.register_buffer("base_log_seconds", torch.zeros(()))
        self.register_buffer("hit", torch.tensor(scoring.HIT_PRIOR))
        self.register_buffer("identity", torch.tensor(scoring.IDENTITY_PRIOR))


class Dense(LearnedMethod):
    Settings = DenseSettings
    test_settings = TEST_SETTINGS
    inputs = ("features",)
    zero_shot = True
    pretrained_on = ()
    revision = 2
    description = (
        "Small networks propose segments at the time scale of each class, and two logistic models "
        "score them by their likeness to it."
    )
    citation = "This benchmark; see CITATION.cff"
    reproduction = False
    trunk: FeatureTrunk

    def build(self, trunk: Trunk) -> nn.Module:
        return Heads(self.trunk.feature_width, trunk.pooled_width, self.settings)

    def losses(self, batch: Any, step: int) -> dict[str, Tensor]:
        located = self.heads.locator(batch.cells, batch.real, batch.phases, batch.expected)
        return locating_losses(located, batch.marks, batch.reach, batch.real)

    def read_query(self, clip: Clip) -> Search:
        return Search(clip, self.trunk, self.heads)

    def read_support(self, clip: Clip) -> Prototype:
        timeline = Timeline(self.trunk.reader.compact(clip), self.trunk.whitening.cpu())
        mean = timeline.cells(0, clip.duration, 1)
        return Prototype(comparable(mean, self.heads.class_whitening)[0], clip.duration)

    def detect(self, task: Task) -> Floats:
        with self.testing():
            classes, log_seconds = self.classes_of(task)
            found = [task.query.proposals(one) for one in log_seconds]
        hit_weights, identity_weights = self.heads.hit.tolist(), self.heads.identity.tolist()
        if "similarity" in self.settings.without:
            hit_weights[1] = 0
        rows = []
        for slot, proposals in enumerate(found):
            start, end = proposals.start, np.minimum(proposals.end, task.query.timeline.duration)
            hit, identity = scoring.evidence(proposals, classes, slot)
            of_class = scoring.log_probability(identity, identity_weights)
            log_score = scoring.log_probability(hit, hit_weights)
            log_score += self.settings.identity_weight * of_class
            misfit = np.log(end - start) - log_seconds[slot]
            log_score -= self.settings.length_weight * misfit**2
            rows.append(np.column_stack([start, end, np.full(len(end), slot), np.exp(log_score)]))
        every = np.concatenate(rows)
        return every[np.argsort(-every[:, 3], kind="stable")[:MOST_DETECTIONS]]

    def classes_of(self, task: Task) -> tuple[Features, Floats]:
        """Each class's direction, and the log of the length to expect of its instances."""
        base, ways = self.heads.base_log_seconds.item(), len(task.supports)
        if task.class_vectors is not None:
            # A name gives no length, so a first search of the query must.
            start, end, score, *_ = task.query.proposals(base)
            found = np.average(np.log(end - start), weights=score**2)
            return self._named(task.class_vectors), np.full(ways, found)
        directions, seconds = class_means(task.supports)
        if "length" in self.settings.without:
            return unit(directions), np.full(ways, base)
        shots = np.array([len(supports) for supports in task.supports])
        return unit(directions), expected_log_seconds(np.log(seconds), shots, base)

    def _named(self, vectors: Features) -> Features:
        """What all names share, such as being text, says nothing about a class."""
        rows = torch.tensor(vectors, dtype=torch.float32) - self.heads.usual_name.cpu()
        reduction = self.trunk.reader.reduction
        rows = rows if reduction is None else rows @ reduction
        return comparable((rows @ self.trunk.whitening.cpu()).numpy(), self.heads.class_whitening)

    @contextmanager
    def _batches(self, data: TrainingSet, steps: range) -> Iterator[Iterator[Any]]:
        yield map(BufferSampler(data, self.trunk, self.settings), steps)

    def after_training(self, data: TrainingSet) -> None:
        heads, whitening = self.heads, self.trunk.whitening.cpu()
        lengths = np.concatenate([np.diff(video.segments) for video in data.videos])
        heads.base_log_seconds.fill_(np.log(lengths).mean())
        if data.class_vectors is not None:
            heads.usual_name.copy_(torch.tensor(data.class_vectors.mean(axis=0)))
        cells = []
        for clip, _, _ in data.videos[:: len(data.videos) // _VIDEOS_FOR_WHITENING + 1]:
            count = min(len(clip.centres), _CELLS_FOR_WHITENING)
            cells.append(Timeline(clip, whitening).cells(0, clip.duration / count, count))
        stronger = msgspec.structs.replace(
            self.settings,
            whitening=self.settings.class_whitening,
            whitening_floor=_CLASS_WHITENING_FLOOR,
        )
        heads.class_whitening.copy_(whitening_of(torch.tensor(np.concatenate(cells)), stronger))
        hits, identities = BaseEpisodes(self, data).examples()
        heads.hit.copy_(scoring.fit_logistic(*hits, scoring.HIT_PRIOR))
        heads.identity.copy_(scoring.fit_logistic(*identities, scoring.IDENTITY_PRIOR))


def expected_log_seconds(of_supports: NDArray, shots: NDArray, of_base: float) -> Floats:
    """A few supports are a poor guide, so each class is drawn to the mean of all that is known."""
    usual = (of_supports.sum() + of_base) / (len(of_supports) + 1)
    return usual + shots / (shots + _PRIOR_SHOTS) * (of_supports - usual)
