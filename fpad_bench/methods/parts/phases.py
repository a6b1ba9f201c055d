"""What the phases of any activity look like, averaged over the base classes."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.protocol.views import TrainingVideo

# From where to where each phase runs, with the instance from 0 to 1. The plainest come first.
_PHASES = (
    np.array([(0, 6), (0, 2), (4, 6), (-3, 0), (6, 9), (2, 4), (-9, -3), (9, 15), (-3, 9)]) / 6
)


class PhaseCues(nn.Module):
    """Projects each cell on the mean difference between a phase and the rest of its video.

    On a few base classes, this mean carries over to novel ones far better than learned weights do.
    """

    directions: Tensor

    def __init__(self, width: int, phases: int) -> None:
        super().__init__()
        self.channels = 2 * phases
        self.register_buffer("directions", torch.zeros(phases, width))

    def fit(self, videos: list[TrainingVideo], embedded: Iterable[Tensor], classes: int) -> None:
        """`embedded` has each video's rows."""
        #: [videos, 9, width]: each video's own difference for every phase.
        self.differences = torch.stack(list(map(_differences, videos, embedded)))
        differences = self.differences[:, : len(self.directions)]
        #: [classes, videos]: 1 where a video lacks the class.
        self.lacks = torch.ones(classes, len(videos), device=differences.device)
        for index, video in enumerate(videos):
            self.lacks[video.labels, index] = 0
        self.directions.copy_(F.normalize(differences.sum(dim=0), dim=-1))
        self._without_class = F.normalize(torch.tensordot(self.lacks, differences, 1), dim=-1)

    def forward(self, maps: Tensor, classes: Tensor | None) -> Tensor:
        """A training buffer gets directions made without its class, as a novel class would."""
        directions = self.directions if classes is None else self._without_class[classes]
        curves = 8 * directions @ maps
        return torch.cat([curves, curves - curves.mean(dim=2, keepdim=True)], dim=1)


def _differences(video: TrainingVideo, rows: Tensor) -> Tensor:
    start, end = video.segments.T
    place = (video.clip.centres[:, None] - start) / (end - start)
    inside = ((_PHASES[:, :1, None] <= place) & (place <= _PHASES[:, 1:, None])).any(axis=2)
    usable = inside.any(axis=1) & ~inside.all(axis=1)
    weights = inside / inside.sum(axis=1, keepdims=True).clip(1)
    weights -= ~inside / (~inside).sum(axis=1, keepdims=True).clip(1)
    return torch.from_numpy(weights * usable[:, None]).to(rows) @ rows
