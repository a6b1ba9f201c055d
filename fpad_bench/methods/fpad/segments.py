"""Segment arithmetic on tensors whose last axis is (start, end)."""

import torch
from torch import Tensor
from torch.nn import functional as F

_MOST_LOG_GROWTH = 4.0


def overlaps(segments: Tensor, truth: Tensor) -> Tensor:
    """tIoU of [batch, n, 2] with [batch, m, 2], as [batch, n, m]."""
    start, end = segments[:, :, None].unbind(-1)
    other_start, other_end = truth[:, None].unbind(-1)
    shared = (torch.minimum(end, other_end) - torch.maximum(start, other_start)).clamp(min=0)
    return shared / (end - start + other_end - other_start - shared).clamp(min=1e-6)


def offsets_to(segments: Tensor, targets: Tensor) -> Tensor:
    """The centre's shift in lengths, and the log ratio of lengths."""
    length = segments.diff()[..., 0]
    shift = (targets.mean(-1) - segments.mean(-1)) / length
    return torch.stack([shift, (targets.diff()[..., 0] / length).log()], dim=-1)


def moved(segments: Tensor, offsets: Tensor, lengths: Tensor) -> Tensor:
    """The inverse of `offsets_to`, kept inside buffers of these `lengths`."""
    length = segments.diff()[..., 0]
    centre = segments.mean(-1) + offsets[..., 0] * length
    half = length * offsets[..., 1].clamp(max=_MOST_LOG_GROWTH).exp() / 2
    ends = torch.stack([centre - half, centre + half], dim=-1)
    return ends.clamp(min=0).minimum(lengths[:, None, None])


def pool(cells: Tensor, segments: Tensor, how: str) -> Tensor:
    """Segment-of-interest pooling of [batch, cells, width] to [batch, n, width]."""
    count = cells.shape[1]
    start, end = segments.unbind(-1)
    rows = torch.arange(len(cells), device=cells.device)[:, None]
    if how == "mean":
        edges = torch.arange(count + 1, device=cells.device)
        start = start.clamp(0, count - 0.01)[..., None]
        weights = edges.clamp(start, end[..., None].maximum(start + 0.01)).diff()
        return (weights / weights.sum(dim=-1, keepdim=True)).to(cells.dtype) @ cells
    first = start.floor().long().clamp(0, count - 1)
    length = (end.ceil().long().clamp(max=count) - first).clamp(min=1)
    # Level k holds the maxima over 2**k cells; two of those cover any range.
    level = (length + 0.5).log2().long()
    levels = [cells]
    for reach in (2**k for k in range(int(level.max()))):
        levels.append(levels[-1].maximum(F.pad(levels[-1][:, reach:], (0, 0, 0, reach))))
    table = torch.stack(levels)
    return table[level, rows, first].maximum(table[level, rows, first + length - 2**level])
