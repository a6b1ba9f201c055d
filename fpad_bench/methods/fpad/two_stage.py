"""What `fpad` and `fpad-plus` share: proposals, each labelled by its most similar supports."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from fpad_bench.methods.fpad import losses
from fpad_bench.methods.fpad.heads import SHORTEST_CELLS
from fpad_bench.methods.fpad.segments import max_over
from fpad_bench.methods.parts.batches import Batch
from fpad_bench.methods.parts.layers import class_similarity
from fpad_bench.methods.parts.learned import LearnedMethod
from fpad_bench.methods.parts.prototypes import Prototype, class_means
from fpad_bench.methods.parts.suppression import detections
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Task


class Proposals(NamedTuple):
    """A query's proposals in seconds, their scores, and their features at unit length."""

    segments: NDArray
    scores: NDArray
    features: NDArray


class TwoStage(LearnedMethod):
    """Training (the paper's section 3.5) and detection (3.6), with `Heads` over any trunk."""

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        settings, heads = self.settings, self.heads
        maps = self.trunk(batch.buffers)
        first, hidden = heads.first_stage(self.trunk.context(maps, batch.classes, batch.lengths))
        supports = None
        if step >= settings.pretraining_share * settings.steps:
            supports = self.support_features(self.example_cells(batch.supports))
        proposals = heads.proposals(
            first, batch.lengths, settings.train_candidates, settings.train_proposals
        )[..., :2]
        segments, real = losses.sample_proposals(proposals, batch, settings.proposal_samples)
        features = self.proposal_features(self.trunk.cells(maps), segments)
        second = heads.second_stage(segments, features, hidden)
        terms = {
            "first_stage": losses.first_stage_loss(first, batch, settings.anchor_samples),
            "second_stage": losses.second_stage_loss(second, real, batch),
        }
        if supports is None:
            return terms
        logits = heads.class_logits(class_similarity(features, supports).float())
        adaptation = losses.adaptation_loss(features.float(), real, supports.float())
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
            first, hidden = heads.first_stage(self.trunk.context(maps, None, lengths))
            proposals, first_logits = heads.proposals(
                first, lengths, settings.test_candidates, settings.test_proposals
            ).split(2, dim=-1)
            features = self.proposal_features(self.trunk.cells(maps), proposals)
            second = heads.second_stage(proposals, features, hidden)
            segments = second.refined(lengths) + offset[..., None]
            share, centres = settings.first_stage_share, segments.mean(dim=-1)
            scores = first_logits[..., 0].sigmoid() ** share
            scores *= second.logits.sigmoid() ** (1 - share)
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
        features = self.support_features(self.support_cells(clip))
        return Prototype(F.normalize(features.float(), dim=-1).cpu().numpy(), clip.duration)

    def detect(self, task: Task) -> Floats:
        settings, query = self.settings, task.query
        classes, typical = class_means(task.supports)
        if self.device.type == "cpu":
            similarity = classes @ query.features.T
        else:  # Decoders fill the cores, and BLAS's spinning threads would take them away.
            similarity = np.einsum("cw,nw->cn", classes, query.features)
        label, best = similarity.argmax(axis=0), similarity.max(axis=0)
        score = np.log(query.scores + 1e-12) + settings.similarity_weight * best
        score += self.extra_score(query.segments, similarity, typical[label])
        kept = best >= settings.similarity_threshold
        return detections(query.segments[kept], label[kept], score[kept], settings.nms)

    def extra_score(
        self, segments: NDArray, similarity: NDArray, typical: NDArray
    ) -> NDArray | float:
        """What a variant adds, given [ways, n] similarities and the supports' lengths, [n]."""
        return 0.0

    def proposal_features(self, cells: Tensor, segments: Tensor) -> Tensor:
        """The paper's f(R): SoI pooling, then fc6."""
        return self.trunk.embed(max_over(cells, segments))

    def support_features(self, cells: Tensor) -> Tensor:
        """The paper's f(S): the same, over the whole support."""
        return self.trunk.embed(cells.amax(dim=-2))
