"""Two questions, asked apart: where would a class be in this query, and is that really the class?

Neither part reads a feature itself, only similarities, so neither can learn the base classes.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.methods.dense.settings import DenseSettings
from fpad_bench.methods.parts.layers import DilatedStack

_SHARPNESS = 10
_MOST_LOG_CELLS = 8


class Query(NamedTuple):
    """[n, channels, cells] each. `real` is 0 on padding, and `mean` is over the rest."""

    centred: Tensor
    mean: Tensor
    context: Tensor
    real: Tensor

    @classmethod
    def of(cls, cells: Tensor, context: Tensor, real: Tensor) -> "Query":
        mean = _mean(cells, real)
        return cls(cells - mean, mean, context, real)

    def similarity(self, classes: Tensor) -> Tensor:
        """[n, ways, cells], for classes of [ways, width]."""
        return classes @ self.centred + classes @ self.mean


class Located(NamedTuple):
    """For each cell: logits of (inside, start, end), the logit that its segment is a hit, and that
    segment's reach to the left and right."""

    rough: Tensor
    logits: Tensor
    reach: Tensor


class Locator(nn.Module):
    def __init__(self, settings: DenseSettings) -> None:
        super().__init__()
        self.without, hidden = settings.without, settings.hidden
        self.evidence = nn.Conv1d(7, hidden, 3, padding=1, padding_mode="replicate")
        self.first = DilatedStack(hidden, settings.first_layers)
        self.rough = nn.Conv1d(hidden, 3, 1)
        self.second_look = nn.Conv1d(6, hidden, 3, padding=1, padding_mode="replicate")
        self.second = DilatedStack(hidden, settings.second_layers)
        self.outputs = nn.Conv1d(hidden, 3, 3, padding=1)
        with torch.no_grad():
            self.outputs.weight *= 0.1
            self.outputs.get_parameter("bias").copy_(torch.tensor([-2.0, 0.3, 0.3]))

    def forward(self, query: Query, similarity: Tensor, lead: Tensor, length: Tensor) -> Located:
        """One class a row: its curves, [n, cells], and its supports' log length in cells, [n]."""
        real, length = query.real, length[:, None, None]
        curves = torch.stack([similarity, lead / _SHARPNESS], dim=1)
        if "similarity" in self.without:
            curves = torch.zeros_like(curves)
        if "length" in self.without:
            length = torch.full_like(length, 2)
        steady = [4 * _mean(curves[:, :1], real), length - 2, real]
        evidence = [
            4 * curves,
            _standard(curves, real),
            *(x.expand_as(curves[:, :1]) for x in steady),
        ]
        hidden = self.evidence(torch.cat(evidence, dim=1))
        hidden = self.first(hidden if "context" in self.without else hidden + query.context)
        rough = self.rough(hidden)
        if "second_look" not in self.without:
            # The query's own likely instances show the class in the query's own setting.
            centred = query.centred.detach()
            own = F.normalize(rough.detach().sigmoid() * real @ centred.mT, dim=-1) @ centred
            hidden = hidden + self.second_look(torch.cat([_standard(own, real), 4 * own], dim=1))
        outputs = self.outputs(self.second(hidden))
        reach = (outputs[:, 1:] + length / 2).clamp(max=_MOST_LOG_CELLS).exp()
        return Located(rough, outputs[:, 0], reach)


class Identifier(nn.Module):
    """Compares each class with a cell's segment, with all likely cells, and with the whole query.

    It learns from the base videos how far a whole video speaks for each of its segments.
    """

    def __init__(self) -> None:
        super().__init__()
        self.video = nn.Parameter(torch.tensor([0.1, 0.1, 0.3, 0.3]))
        self.segment = nn.Parameter(torch.tensor([0.1, 0.3]))
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(
        self, query: Query, located: Located, classes: Tensor, similarity: Tensor
    ) -> Tensor:
        """Logits of [n, ways, cells] that an instance at a cell is of each class."""
        weights = F.normalize(located.logits.detach().sigmoid()[:, None] * query.real, p=1, dim=-1)
        likely = weights @ query.centred.mT + query.mean.mT
        views = torch.cat([query.mean.mT.expand_as(likely), likely], dim=1)
        of_video = torch.cat(_evidence(classes @ F.normalize(views, dim=-1).mT), dim=2)
        of_segment = torch.stack(_evidence(_segment_means(similarity, located.reach)), dim=3)
        return (of_video @ self.video)[..., None] + of_segment @ self.segment + self.bias


def _evidence(similarity: Tensor) -> tuple[Tensor, Tensor]:
    return _SHARPNESS * similarity - 3, leads(similarity)


def _segment_means(curves: Tensor, reach: Tensor) -> Tensor:
    cells = curves.shape[2]
    sums = F.pad(curves.cumsum(dim=2), (1, 0))
    left, right = reach.detach().long().split(1, dim=1)
    at = torch.arange(cells, device=curves.device)
    first, last = (at - left).clamp(min=0), (at + right + 1).clamp(max=cells)
    return (sums.take_along_dim(last, 2) - sums.take_along_dim(first, 2)) / (last - first)


def leads(similarity: Tensor) -> Tensor:
    """How far each class along axis 1 is ahead of its rivals, one of which is always at 0."""
    scaled = _SHARPNESS * similarity
    powers = scaled.exp()
    return scaled - (powers.sum(dim=1, keepdim=True) - powers).log1p()


def _mean(curves: Tensor, real: Tensor) -> Tensor:
    return (curves * real).sum(dim=-1, keepdim=True) / real.sum(dim=-1, keepdim=True)


def _standard(curves: Tensor, real: Tensor) -> Tensor:
    centred = curves - _mean(curves, real)
    return centred * (_mean(centred**2, real) + 1e-4).rsqrt()
