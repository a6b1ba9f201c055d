"""Targets, balanced sampling, and the terms of the paper's equation 4."""

import torch
from torch import Tensor
from torch.nn import functional as F

from fpad_bench.methods.fpad.heads import SHORTEST_CELLS, Stage
from fpad_bench.methods.fpad.segments import offsets_to, overlaps
from fpad_bench.methods.parts.batches import Batch
from fpad_bench.methods.parts.layers import class_entropy, masked_mean

ANCHOR_POSITIVE, ANCHOR_NEGATIVE, PROPOSAL_POSITIVE = 0.7, 0.3, 0.5


def balanced(positive: Tensor, negative: Tensor, samples: int) -> Tensor:
    """Flags for up to `samples` in each buffer, of which up to half are positive."""

    def some(flags: Tensor, counts: Tensor) -> Tensor:
        draws = torch.rand(flags.shape, device=flags.device).masked_fill(~flags, -1)
        top = draws.topk(min(samples, flags.shape[1])).indices
        wanted = torch.arange(top.shape[1], device=flags.device) < counts[:, None]
        return torch.zeros_like(flags).scatter(1, top, wanted) & flags

    positives = positive.sum(dim=1).clamp(max=samples // 2)
    return some(positive, positives) | some(negative, samples - positives)


def anchor_labels(anchors: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """R-C3D's rule: flags for the positive and the negative anchors, and each one's instance."""
    start, end = anchors.unbind(-1)
    inside = (start >= 0) & (end <= batch.lengths[:, None].ceil())
    overlap = overlaps(anchors, batch.truth) * inside[..., None]
    best, nearest = overlap.max(dim=2)
    best_for_an_instance = ((overlap == overlap.amax(dim=1, keepdim=True)) & (overlap > 0)).any(2)
    positive = (best >= ANCHOR_POSITIVE) | best_for_an_instance
    return positive, inside & ~positive & (best < ANCHOR_NEGATIVE), nearest


def first_stage_loss(stage: Stage, batch: Batch, samples: int) -> Tensor:
    positive, negative, nearest = anchor_labels(stage.segments, batch)
    chosen = balanced(positive, negative, samples)
    return _stage_loss(stage, batch, nearest, positive, chosen)


def sample_proposals(proposals: Tensor, batch: Batch, samples: int) -> tuple[Tensor, Tensor]:
    """[buffer, n, 2] from the proposals and the truth, and flags for the rows that are real."""
    segments = torch.cat([proposals, batch.truth], dim=1)
    real = segments.diff()[..., 0] >= SHORTEST_CELLS
    positive = real & (overlaps(segments, batch.truth).amax(dim=2) >= PROPOSAL_POSITIVE)
    chosen = balanced(positive, real & ~positive, samples)
    rows = chosen.byte().argsort(dim=1, descending=True, stable=True)[:, :samples]
    return segments.take_along_dim(rows[..., None], dim=1), chosen.gather(1, rows)


def second_stage_loss(stage: Stage, real: Tensor, batch: Batch) -> Tensor:
    best, nearest = overlaps(stage.segments, batch.truth).max(dim=2)
    return _stage_loss(stage, batch, nearest, best >= PROPOSAL_POSITIVE, real)


def few_shot_loss(logits: Tensor, segments: Tensor, real: Tensor, batch: Batch) -> Tensor:
    """Cross-entropy over the offered classes and one more, for the negatives."""
    holds = batch.classes_of(overlaps(segments, batch.truth) >= PROPOSAL_POSITIVE)
    return masked_mean(class_entropy(logits, holds), real)


def adaptation_loss(proposals: Tensor, real: Tensor, supports: Tensor) -> Tensor:
    """Equation 3: the distance between the mean features of the proposals and of the supports."""
    return torch.linalg.vector_norm(masked_mean(proposals, real) - supports.mean(dim=(0, 1)))


def _stage_loss(
    stage: Stage, batch: Batch, nearest: Tensor, positive: Tensor, chosen: Tensor
) -> Tensor:
    """Over the `chosen` segments: cross-entropy, plus smooth L1 on the offsets of the positives."""
    entropy = F.binary_cross_entropy_with_logits(stage.logits, positive.float(), reduction="none")
    truth = batch.truth.take_along_dim(nearest[..., None], dim=1)
    targets = offsets_to(stage.segments, truth) / stage.units
    regression = F.smooth_l1_loss(stage.offsets, targets, reduction="none").sum(dim=-1)
    return masked_mean(entropy + positive * regression, chosen)
