"""Pieces of network that several methods use. Maps are [batch, channels, cells]."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class DilatedStack(nn.Module):
    """Residual convolutions, each looking twice as far as the one before."""

    def __init__(self, channels: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Conv1d(channels, channels, 3, padding=2**depth, dilation=2**depth)
            for depth in range(layers)
        )

    def forward(self, maps: Tensor) -> Tensor:
        for layer in self.layers:
            maps = maps + layer(F.relu(maps))
        return F.relu(maps)


def self_similarity(maps: Tensor, lags: Sequence[int]) -> Tensor:
    """Each cell's likeness to those `lags` before and after it, and to the mean, around 0."""
    reach, cells = max(lags), maps.shape[2]
    padded = F.pad(maps, (reach, reach), mode="replicate")
    curves = [(maps * F.normalize(maps.mean(dim=2, keepdim=True))).sum(dim=1)]
    for lag in lags:
        products = (padded[..., :-lag] * padded[..., lag:]).sum(dim=1)
        curves += [products[:, first : first + cells] for first in (reach - lag, reach)]
    return 4 * torch.stack(curves, dim=1) - 2


def class_similarity(features: Tensor, supports: Tensor) -> Tensor:
    """Cosines of [..., width] to [ways, shots, width], averaged over the shots."""
    return F.normalize(features, dim=-1) @ F.normalize(supports, dim=-1).mean(dim=1).T


class SimilarityLogits(nn.Module):
    """Turns [..., ways] similarities into logits, with one more for the background."""

    def __init__(self, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature
        self.background = nn.Parameter(torch.tensor(0.3))

    def forward(self, similarity: Tensor) -> Tensor:
        background = self.background.expand(*similarity.shape[:-1], 1)
        return torch.cat([similarity, background], dim=-1) / self.temperature


def class_entropy(logits: Tensor, holds: Tensor) -> Tensor:
    """Cross-entropy of those logits, given [..., ways] flags. Several labels share the target."""
    targets = torch.cat([holds, ~holds.any(dim=-1, keepdim=True)], dim=-1).float()
    return -(targets * logits.log_softmax(dim=-1)).sum(dim=-1) / targets.sum(dim=-1)


def stack_supports(supports: Sequence[Sequence[Tensor]]) -> Tensor:
    """[ways, shots, ...]. A class with fewer examples than another repeats its own."""
    shots = max(map(len, supports))
    chosen = [examples[shot % len(examples)] for examples in supports for shot in range(shots)]
    return torch.stack(chosen).unflatten(0, (len(supports), shots))


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean of [*mask.shape, ...] where `mask` is set. Indexing would wait for the device."""
    weights = mask.to(values.dtype)
    return torch.tensordot(weights, values, mask.ndim) / weights.sum().clamp(min=1)
