"""What the Locator learns from the base instances."""

from torch import Tensor
from torch.nn import functional as F

from fpad_bench.methods.dense.network import Located

_HIT_WEIGHT = 3
_HIT_SHARPNESS = 8


def locating_losses(
    located: Located, marks: Tensor, reach: Tensor, real: Tensor
) -> dict[str, Tensor]:
    """The mean losses of the networks. `Buffers` explains the targets."""
    marks, reach = marks[:, :, None], reach[:, :, None]
    hull = located.reach.maximum(reach).sum(dim=-1)
    overlap = located.reach.minimum(reach).sum(dim=-1).clamp(min=0) / hull
    shift = (located.reach - reach).diff(dim=-1)[..., 0] / 2 / hull
    sides = reach.clamp(min=0) + 0.5
    central = real * marks[..., 0] * (sides.amin(dim=-1) / sides.amax(dim=-1)).sqrt()
    weight = central / reach.sum(dim=-1).clamp(min=1).sqrt()

    # A score should say whether the segment is a hit, so its target turns at tIoU 0.5.
    hit = central * (_HIT_SHARPNESS * (overlap.detach() - 0.5)).sigmoid()
    return {
        "boundaries": _weighted_mean(1 - overlap + shift**2, weight),
        "hits": _HIT_WEIGHT * _entropy(located.logits, hit, real),
        "marks": _entropy(located.marks, marks, real[..., None]),
    }


def _entropy(logits: Tensor, targets: Tensor, weight: Tensor) -> Tensor:
    each = F.binary_cross_entropy_with_logits(logits, targets.expand_as(logits), reduction="none")
    return _weighted_mean(each, weight)


def _weighted_mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.expand_as(values).sum().clamp(min=1e-3)
