"""The first release's `dense`, only so that the models saved with it still detect."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.methods.configs import Count, Share, Weight, Whole
from fpad_bench.methods.parts.layers import DilatedStack
from fpad_bench.methods.parts.learned import LearnedMethod
from fpad_bench.methods.parts.learned_settings import LearnedSettings
from fpad_bench.methods.parts.prototypes import Prototype, class_means
from fpad_bench.methods.parts.suppression import suppress_by_label
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.metrics.segments import Floats, tiou
from fpad_bench.protocol.views import Clip, Task

_SHARPNESS = 10
_MOST_LOG_CELLS = 8


class ReleasedSettings(LearnedSettings, kw_only=True):
    first_layers: Whole
    second_layers: Whole
    without: tuple[str, ...]
    identity_weight: Weight
    length_weight: Weight
    candidates: Count
    nms: Share
    soft_nms: Weight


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
    def __init__(self, settings: ReleasedSettings) -> None:
        super().__init__()
        self.without, hidden = settings.without, settings.hidden
        self.evidence = nn.Conv1d(7, hidden, 3, padding=1, padding_mode="replicate")
        self.first = DilatedStack(hidden, settings.first_layers)
        self.rough = nn.Conv1d(hidden, 3, 1)
        self.second_look = nn.Conv1d(6, hidden, 3, padding=1, padding_mode="replicate")
        self.second = DilatedStack(hidden, settings.second_layers)
        self.outputs = nn.Conv1d(hidden, 3, 3, padding=1)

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


class ReleasedDense(LearnedMethod):
    Settings = ReleasedSettings
    inputs = ("features",)

    def build(self, trunk: Trunk) -> nn.Module:
        return nn.ModuleDict({"locator": Locator(self.settings), "identifier": Identifier()})

    def read_query(self, clip: Clip) -> tuple[Query, Clip]:
        # A short query is padded to a buffer, as it would be in training.
        length = self.trunk.length(clip)
        cells = max(length, self.settings.buffer_cells)
        inputs = self.trunk.read(clip, 0, cells * self.trunk.cell_seconds, cells, None)
        maps = self.trunk(inputs[None].to(self.device)).contiguous()
        real = (torch.arange(cells, device=self.device) < length).float()
        return Query.of(maps, self.trunk.context(maps), real[None, None]), clip

    def read_support(self, clip: Clip) -> Prototype:
        direction = F.normalize(self.support_cells(clip).mean(dim=0), dim=0)
        return Prototype(direction.cpu().numpy(), clip.duration)

    def detect(self, task: Task) -> Floats:
        (query, clip), settings, cell = task.query, self.settings, self.trunk.cell_seconds
        directions, durations = class_means(task.supports)
        with self.testing():
            classes = F.normalize(torch.tensor(directions, device=self.device), dim=-1)
            length = classes.new_tensor(np.log(durations / cell))
            similarity = query.similarity(classes)
            located = self.heads.locator(query, similarity[0], leads(similarity)[0], length)
            identity = self.heads.identifier(query, located, classes, similarity).diagonal().T
            misfit = (located.reach.sum(dim=1).log() - length[:, None]) ** 2
            misfit *= "length" not in settings.without
            log_score = F.logsigmoid(located.logits) - settings.length_weight * misfit
            log_score += settings.identity_weight * F.logsigmoid(identity)
            cells = self.trunk.length(clip)
            score, reach = (x[..., :cells].cpu().numpy() for x in (log_score.exp(), located.reach))
        times = np.arange(score.shape[1]) + 0.5
        start, end = ((times + way * reach[:, side]) * cell for side, way in enumerate((-1, 1)))
        return decode(start.clip(0, clip.duration), end.clip(0, clip.duration), score, settings)


def decode(start: NDArray, end: NDArray, score: NDArray, settings: ReleasedSettings) -> Floats:
    """Each array is [ways, cells]."""
    cells = score.shape[1]
    start, end, score = start.ravel(), end.ravel(), score.ravel()
    count = min(settings.candidates, len(score))
    best = np.argpartition(-score, count - 1)[:count]
    segments = np.column_stack([start[best], end[best]])
    kept = best[suppress_by_label(segments, best // cells, score[best], settings.nms)]
    start, end, label = start[kept], end[kept], kept // cells

    # Soft-NMS: a row fades by its overlap with the better rows of its label.
    better, worse = np.nonzero(
        (label[:, None] == label) & (start[:, None] < end) & (end[:, None] > start)
    )
    better, worse = better[better < worse], worse[better < worse]
    overlap = tiou(start[better], end[better], start[worse], end[worse])
    fading = np.exp(-settings.soft_nms * np.bincount(worse, overlap**2, len(kept)))
    return np.column_stack([start, end, label, score[kept] * fading])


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
