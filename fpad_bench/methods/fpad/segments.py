"""Segment arithmetic on tensors whose last axis is (start, end)."""

import torch
from torch import Tensor
from torch.nn import functional as F

_MOST_LOG_GROWTH = 4.0
# Padding has no length, and must not turn a sum into NaN.
_TINY = 1e-6


def overlaps(segments: Tensor, truth: Tensor) -> Tensor:
    """tIoU of [batch, n, 2] with [batch, m, 2], as [batch, n, m]."""
    start, end = segments[:, :, None].unbind(-1)
    other_start, other_end = truth[:, None].unbind(-1)
    shared = (torch.minimum(end, other_end) - torch.maximum(start, other_start)).clamp(min=0)
    return shared / (end - start + other_end - other_start - shared).clamp(min=_TINY)


def offsets_to(segments: Tensor, targets: Tensor) -> Tensor:
    """The centre's shift in lengths, and the log ratio of lengths."""
    length, target_length = (one.diff()[..., 0].clamp(min=_TINY) for one in (segments, targets))
    shift = (targets.mean(-1) - segments.mean(-1)) / length
    return torch.stack([shift, (target_length / length).log()], dim=-1)


def apply_offsets(segments: Tensor, offsets: Tensor, lengths: Tensor) -> Tensor:
    """The inverse of `offsets_to`, kept inside buffers of these `lengths`."""
    length = segments.diff()[..., 0]
    centre = segments.mean(-1) + offsets[..., 0] * length
    half = length * offsets[..., 1].clamp(max=_MOST_LOG_GROWTH).exp() / 2
    ends = torch.stack([centre - half, centre + half], dim=-1)
    return ends.clamp(min=0).minimum(lengths[:, None, None])


def mean_over(cells: Tensor, segments: Tensor) -> Tensor:
    """[batch, cells, width] to [batch, n, width]. A cell counts as far as a segment covers it."""
    count = cells.shape[1]
    start, end = segments[..., None].unbind(-2)
    start = start.clamp(0, count - 0.01)
    edges = torch.arange(count + 1, device=cells.device)
    weights = edges.clamp(start, end.maximum(start + 0.01)).diff()
    return (weights / weights.sum(dim=-1, keepdim=True)).to(cells.dtype) @ cells


def max_over(cells: Tensor, segments: Tensor) -> Tensor:
    """Segment-of-interest (SoI) pooling: the same shapes, over the cells that a segment touches."""
    batch, count, width = cells.shape
    first = segments[..., 0].floor().long().clamp(0, count - 1)
    length = (segments[..., 1].ceil().long().clamp(max=count) - first).clamp(min=1)
    # Level k holds the maxima over 2**k cells; two of those cover any range.
    level = (length + 0.5).log2().long()
    # On a GPU, building every level is quicker than waiting to learn which are needed.
    deepest = int(level.max()) if cells.device.type == "cpu" else count.bit_length() - 1
    levels = [cells.contiguous()]
    for reach in (2**k for k in range(deepest)):
        levels.append(levels[-1][:, :-reach].maximum(levels[-1][:, reach:]))
    table = torch.cat(levels, dim=1)
    rows = level * (count + 1) - 2**level + 1 + first
    rows = rows + torch.arange(batch, device=cells.device)[:, None] * table.shape[1]
    table = table.view(-1, width)
    return F.embedding(rows, table).maximum(F.embedding(rows + length - 2**level, table))
