"""F-PAD: class-agnostic proposals, each labelled by its most similar supports (section 3)."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from fpad_bench.methods.fpad import losses
from fpad_bench.methods.fpad.heads import REFINEMENT_UNITS, SHORTEST_CELLS, Heads
from fpad_bench.methods.fpad.segments import moved, pool
from fpad_bench.methods.fpad.settings import TEST_SETTINGS, FPADSettings
from fpad_bench.methods.parts.batches import Batch
from fpad_bench.methods.parts.layers import class_similarity
from fpad_bench.methods.parts.learned import LearnedMethod
from fpad_bench.methods.parts.prototypes import Prototype, class_means
from fpad_bench.methods.parts.suppression import detections
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Task


class Proposals(NamedTuple):
    """A query's proposals in seconds, their scores, and their features at unit length."""

    segments: NDArray
    scores: NDArray
    features: NDArray


class FPAD(LearnedMethod):
    Settings = FPADSettings
    test_settings = TEST_SETTINGS

    def build(self, trunk: Trunk) -> Heads:
        return Heads(trunk, self.settings)

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        settings, heads = self.settings, self.heads
        maps = self.trunk(batch.buffers)
        first, hidden = heads.first_stage(self.trunk.context(maps, batch.classes))
        proposals = heads.proposals(
            first, batch.lengths, settings.train_candidates, settings.train_proposals
        )
        segments, real = losses.sample_proposals(proposals, batch, settings.proposal_samples)
        features = self._features(self.trunk.cells(maps), segments)
        second = heads.second_stage(segments, features, hidden)
        terms = {
            "first_stage": losses.first_stage_loss(first, batch, settings.anchor_samples),
            "second_stage": losses.second_stage_loss(second, real, batch),
        }
        if step < settings.pretraining_share * settings.steps:
            return terms
        supports = self._support_features(self.example_cells(batch.supports))
        logits = heads.class_logits(class_similarity(features, supports).float())
        adaptation = losses.adaptation_loss(features[real].float(), supports.flatten(0, 1).float())
        return terms | {
            "few_shot": losses.few_shot_loss(logits, segments, real, batch),
            "adaptation": settings.adaptation_weight * adaptation,
        }

    def read_query(self, clip: Clip) -> Proposals:
        settings, heads, cell = self.settings, self.heads, self.trunk.cell_seconds
        parts = []
        for buffers, maps in self.trunk.encoded_buffers(clip, settings.buffer_cells):
            offset, own_from, own_to = (
                torch.tensor(buffers, device=self.device).float().T[..., None]
            )
            lengths = (clip.duration / cell - offset[:, 0]).clamp(max=settings.buffer_cells)
            first, hidden = heads.first_stage(self.trunk.context(maps))
            rough = heads.proposals(
                first, lengths, settings.test_candidates, settings.test_proposals
            )
            features = self._features(self.trunk.cells(maps), rough)
            second = heads.second_stage(rough, features, hidden)
            offsets = second.offsets * rough.new_tensor(REFINEMENT_UNITS)
            segments = moved(rough, offsets, lengths) + offset[..., None]
            scores, centres = second.logits.sigmoid(), segments.mean(dim=-1)
            kept = (
                (scores >= settings.proposal_threshold) & (own_from <= centres) & (centres < own_to)
            )
            kept &= segments.diff()[..., 0] >= SHORTEST_CELLS
            unit = F.normalize(features[kept].float(), dim=-1)
            parts.append(
                [part.cpu().numpy() for part in (segments[kept] * cell, scores[kept], unit)]
            )
        return Proposals(*map(np.concatenate, zip(*parts, strict=True)))

    def read_support(self, clip: Clip) -> Prototype:
        features = self._support_features(self.support_cells(clip))
        return Prototype(F.normalize(features.float(), dim=-1).cpu().numpy(), clip.duration)

    def detect(self, task: Task) -> Floats:
        settings, query = self.settings, task.query
        classes, typical = class_means(task.supports)
        similarity = classes @ query.features.T
        label, best = similarity.argmax(axis=0), similarity.max(axis=0)
        margin = -np.log(np.exp((similarity - best) / settings.temperature).sum(axis=0))
        score = np.log(query.scores + 1e-12) + settings.similarity_weight * best
        score += settings.margin_weight * margin
        score -= (
            settings.length_weight * np.log(np.diff(query.segments)[:, 0] / typical[label]) ** 2
        )
        kept = best >= settings.similarity_threshold
        return detections(query.segments[kept], label[kept], score[kept], settings.nms)

    def _features(self, cells: Tensor, segments: Tensor) -> Tensor:
        return self.trunk.embed(pool(cells, segments, self.settings.pooling))

    def _support_features(self, cells: Tensor) -> Tensor:
        pooled = cells.amax(dim=-2) if self.settings.pooling == "max" else cells.mean(dim=-2)
        return self.trunk.embed(pooled)
