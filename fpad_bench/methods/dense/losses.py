"""What the Locator learns from the instances of one class."""

import torch
from torch import Tensor
from torch.nn import functional as F

from fpad_bench.methods.dense.network import Located

_HIT_WEIGHT = 3
_BOUNDARY_SHARE = 0.15


def locating_losses(located: Located, truth: Tensor, real: Tensor) -> dict[str, Tensor]:
    """`truth` is [n, instances, 2] in cells, padded with empty segments; `real` is [n, cells]."""
    times = torch.arange(real.shape[1], device=real.device)[:, None] + 0.5
    to_start, to_end = times - truth[:, None, :, 0], truth[:, None, :, 1] - times
    length = (truth[..., 1] - truth[..., 0])[:, None].expand_as(to_start)
    # An instance shorter than a cell still gets the nearest one.
    covers = (to_start.minimum(to_end) >= (length / 2 - 0.5).clamp(max=0)) & (length > 0)
    inside = covers.any(dim=2)
    shortest = length.masked_fill(~covers, torch.inf).argmin(dim=2, keepdim=True)
    wanted = torch.stack([one.gather(2, shortest)[..., 0] for one in (to_start, to_end)], dim=1)

    hull = located.reach.maximum(wanted).sum(dim=1)
    overlap = located.reach.minimum(wanted).sum(dim=1).clamp(min=0) / hull
    shift = (located.reach - wanted).diff(dim=1)[:, 0] / 2 / hull
    sides = wanted.clamp(min=0) + 0.5
    central = inside * (sides.amin(dim=1) / sides.amax(dim=1)).sqrt()
    weight = central / wanted.sum(dim=1).clamp(min=1).sqrt()

    # A score should say whether the segment is a hit, so its target turns at tIoU 0.5.
    hit = central * (8 * (overlap.detach() - 0.5)).sigmoid()
    near = (length * _BOUNDARY_SHARE).clamp(min=1) * (length > 0)
    rough = torch.stack([inside, *((one.abs() < near).any(2) for one in (to_start, to_end))], dim=1)
    return {
        "boundaries": ((1 - overlap + shift**2) * weight).sum() / weight.sum().clamp(min=1e-3),
        "hits": _HIT_WEIGHT * masked_entropy(located.logits, hit, real),
        "rough": masked_entropy(located.rough, rough.float(), real[:, None].expand_as(rough)),
    }


def masked_entropy(logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
    total = F.binary_cross_entropy_with_logits(logits, targets, mask, reduction="sum")
    return total / mask.sum().clamp(min=1)
