"""`dense`: training on the base videos, and detection in a whole query at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fpad_bench.methods.dense import scoring
from fpad_bench.methods.dense.buffers import BufferSampler
from fpad_bench.methods.dense.calibration import BaseEpisodes
from fpad_bench.methods.dense.classes import Classes, classes_of
from fpad_bench.methods.dense.heads import Heads
from fpad_bench.methods.dense.losses import locating_losses
from fpad_bench.methods.dense.search import Search
from fpad_bench.methods.dense.settings import TEST_SETTINGS, DenseSettings
from fpad_bench.methods.dense.supports import Support, read_support
from fpad_bench.methods.dense.trunk import DenseTrunk
from fpad_bench.methods.parts.learned import LearnedMethod
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.metrics.episodes import MOST_DETECTIONS
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Task, TrainingSet


class Dense(LearnedMethod):
    Settings = DenseSettings
    test_settings = TEST_SETTINGS
    inputs = ("features",)
    feature_trunk = DenseTrunk
    zero_shot = True
    pretrained_on = ()
    revision = 3
    description = (
        "Small networks propose segments for each class, at its own time scale, and two logistic "
        "models score them by their likeness to it."
    )
    citation = "This benchmark; see CITATION.cff"
    reproduction = False
    trunk: DenseTrunk

    def build(self, trunk: Trunk) -> Heads:
        return Heads(self.trunk.feature_width, self.settings)

    def losses(self, batch: Any, step: int) -> dict[str, Tensor]:
        locator = self.heads.locator
        survey = locator.survey(batch.cells, batch.real, batch.phases, batch.expected)
        located = locator(survey, batch.cues, batch.shots)
        return locating_losses(located, batch.marks, batch.reach, batch.real)

    def read_query(self, clip: Clip) -> Search:
        return Search(clip, self.trunk, self.heads.locator)

    def read_support(self, clip: Clip) -> Support:
        return read_support(clip, self.trunk)

    def detect(self, task: Task) -> Floats:
        with self.testing():
            classes = classes_of(task, self.trunk, self.heads)
            found = [self._rows(task.query, classes, slot) for slot in range(len(task.supports))]
        rows = np.concatenate(found)
        most = max(MOST_DETECTIONS, self.settings.detections_per_class * len(found))
        return rows[np.argsort(-rows[:, 3], kind="stable")[:most]]

    def _rows(self, query: Search, classes: Classes, slot: int) -> Floats:
        settings, look = self.settings, classes.looks[slot]
        hit_weights, identity_weights = self.heads.hit.tolist(), self.heads.identity.tolist()
        if "similarity" in settings.without:
            hit_weights = scoring.without_similarity(hit_weights)
        # A search for one class is dear, and is not worth it if the query hardly holds that class.
        if look and query.view is not None:
            at_a_glance = scoring.identity_evidence(
                query.view, query.view[None], classes.directions, slot
            )
            chance = np.exp(scoring.log_probability(at_a_glance, identity_weights))
            if chance**settings.identity_weight < settings.least_identity:
                return np.empty((0, 4))
        proposals = query.proposals(classes.log_seconds[slot], look)
        start, end = proposals.start, np.minimum(proposals.end, query.timeline.duration)
        hit, identity = scoring.evidence(proposals, classes.directions, slot)
        log_score = scoring.log_probability(hit, hit_weights)
        log_score += settings.identity_weight * scoring.log_probability(identity, identity_weights)
        log_score -= settings.length_weight * (np.log(end - start) - classes.log_seconds[slot]) ** 2
        return np.column_stack([start, end, np.full(len(end), slot), np.exp(log_score)])

    @contextmanager
    def _batches(self, data: TrainingSet, steps: range) -> Iterator[Iterator[Any]]:
        yield map(BufferSampler(data, self.trunk, self.settings), steps)

    def after_training(self, data: TrainingSet) -> None:
        heads = self.heads
        lengths = np.concatenate([np.diff(video.segments) for video in data.videos])
        heads.base_log_seconds.fill_(np.log(lengths).mean())
        if data.class_vectors is not None:
            heads.usual_name.copy_(torch.tensor(data.class_vectors.mean(axis=0)))
        with self.testing():
            hits, identities = BaseEpisodes(data, self.trunk, heads).examples()
        heads.hit.copy_(scoring.fit_logistic(*hits, scoring.HIT_PRIOR, scoring.HIT_STRENGTH))
        heads.identity.copy_(
            scoring.fit_logistic(*identities, scoring.IDENTITY_PRIOR, scoring.IDENTITY_STRENGTH)
        )
