"""A clip's features, ready to be averaged over any stretch of time."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fpad_bench.methods.parts.prototypes import unit
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Features


class Timeline:
    """Each row is whitened, has unit length, and holds for one stride around its centre."""

    def __init__(self, clip: Clip, whitening: Tensor) -> None:
        rows = F.normalize(torch.from_numpy(clip.features) @ whitening, dim=-1)
        self.duration, self._stride = clip.duration, clip.stride
        self._start = clip.centres[0] - self._stride / 2
        self._rows = rows.numpy()
        self._sums = F.pad(rows.cumsum(dim=0), (0, 0, 1, 0)).numpy()

    def directions(self, start: Floats, end: Floats) -> Features:
        """The mean of each segment, at unit length. The outer rows hold beyond their ends."""
        return unit(self._sum_until(end) - self._sum_until(start))

    def cells(self, start: float, seconds: float, count: int) -> Features:
        """The directions of `count` cells of `seconds` each."""
        return unit(np.diff(self._sum_until(start + seconds * np.arange(count + 1)), axis=0))

    def _sum_until(self, times: Floats) -> Features:
        place = (times - self._start) / self._stride
        row = place.astype(np.int64).clip(0, len(self._rows) - 1)
        return self._sums[row] + self._rows[row] * (place - row).astype(np.float32)[:, None]
