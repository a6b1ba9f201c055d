"""Where in a query would an activity of about a given length and look be?

The network reads no feature, only curves that mean the same for every class, so it cannot learn
the base classes. Curves are [buffers, cells, channels].
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.methods.dense.settings import DenseSettings

_LAGS = (1, 2, 4, 8, 16)
_DILATIONS = (1, 2, 4, 8)
_MOST_LOG_REACH = 5
_SUPPORT_CURVES = 8
# Cosines are scaled and shifted to vary by about 1 around 0.
_COSINE_SCALE, _USUAL_COSINE = 8, 0.375


class Survey(NamedTuple):
    """The part of the work on a buffer that is the same for every class of one length."""

    cells: Tensor
    real: Tensor
    expected: Tensor
    hidden: Tensor
    marks: Tensor


class Located(NamedTuple):
    """What each network says at each cell: [buffers, cells, networks, ...]."""

    #: Logits of: inside an instance, near a start, near an end.
    marks: Tensor
    #: The logit that the cell's segment is a hit.
    logits: Tensor
    #: How many cells that segment reaches back, and on.
    reach: Tensor


class Locator(nn.Module):
    """Several small networks side by side, as the groups of grouped convolutions."""

    def __init__(self, settings: DenseSettings) -> None:
        super().__init__()
        self.settings, networks = settings, settings.networks
        width = networks * settings.hidden
        self.cues = _Convolution(2 * len(_LAGS) + 2 * settings.phases + 3, width, 1)
        self.first = _Stack(width, networks, settings.first_layers)
        self.marks = _Convolution(width, 3 * networks, networks, size=1)
        self.second_look = _Convolution(6 * networks, width, networks)
        if "support_cues" not in settings.without:
            self.support_cues = _Convolution(_SUPPORT_CURVES, width, 1)
        self.second = _Stack(width, networks, settings.second_layers)
        self.outputs = _Convolution(width, 3 * networks, networks)
        with torch.no_grad():
            self.outputs.weight *= 0.1
            self.outputs.get_parameter("bias").copy_(torch.tensor([-2.0, 0, 0] * networks))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def survey(self, cells: Tensor, real: Tensor, phases: Tensor, expected: Tensor) -> Survey:
        """`Buffers` explains the inputs."""
        without, expected = self.settings.without, expected[:, None, None]
        mean = _mean(cells, real)
        centred = (cells - mean) * real
        to_mean = cells @ F.normalize(mean, dim=-1).mT
        likeness = 4 * torch.cat([to_mean - 0.5, _self_similarity(centred)], dim=2)
        if "self_similarity" in without:
            likeness = torch.zeros_like(likeness)
        # This is 0 unless the features are too coarse to give an instance its usual cells.
        shortness = (expected / self.settings.instance_cells).log().expand_as(real)
        phase = _COSINE_SCALE * cells @ phases[:, : self.settings.phases].mT
        cues = torch.cat([likeness, phase, phase - _mean(phase, real), real, shortness], dim=2)
        hidden = self.first(self.cues(cues * real))
        marks = self.marks(hidden.relu())
        if "second_look" not in without:
            # The query's own likely instances show the activity in the query's own setting.
            own = centred @ F.normalize(marks.detach().sigmoid().mT @ centred, dim=-1).mT
            standard = own * (_mean(own**2, real) + 1e-4).rsqrt()
            hidden = hidden + self.second_look(torch.stack([standard, 4 * own], 3).flatten(2))
        return Survey(cells, real, expected, hidden, marks)

    def forward(self, survey: Survey, cues: Tensor | None, shots: Tensor | None) -> Located:
        """With `cues`, it looks for that class alone."""
        cells, real, expected, hidden, marks = survey
        if cues is not None and shots is not None:
            hidden = hidden + self.support_cues(_support_curves(cells, real, cues, shots))
        outputs = self.outputs(self.second(hidden).relu()).unflatten(2, (-1, 3))
        log_reach = outputs[..., 1:].clamp(-_MOST_LOG_REACH, _MOST_LOG_REACH)
        reach = log_reach.exp() * expected[..., None] / 2
        return Located(marks.unflatten(2, (-1, 3)), outputs[..., 0], reach)


class _Convolution(nn.Conv2d):
    """Along the cells. With channels last, two dimensions are faster on a CPU than `Conv1d`."""

    def __init__(self, inputs: int, outputs: int, groups: int, size: int = 3, gap: int = 1) -> None:
        padding = 0, gap * (size // 2)
        super().__init__(inputs, outputs, (1, size), 1, padding, (1, gap), groups)

    def forward(self, curves: Tensor) -> Tensor:
        return super().forward(curves[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]


class _Stack(nn.ModuleList):
    def __init__(self, width: int, groups: int, layers: int) -> None:
        gaps = (_DILATIONS[depth % len(_DILATIONS)] for depth in range(layers))
        super().__init__(_Convolution(width, width, groups, gap=gap) for gap in gaps)

    def forward(self, curves: Tensor) -> Tensor:
        for layer in self:
            curves = curves + layer(curves.relu())
        return curves


def _support_curves(cells: Tensor, real: Tensor, cues: Tensor, shots: Tensor) -> Tensor:
    """Each cell's likeness to the supports and to their change, and how far to trust those."""
    curves = _COSINE_SCALE * (cells @ cues.mT)
    centred, trust = curves - _mean(curves, real), shots.log()[:, None, None]
    standard = centred[..., :1] * (_mean(centred[..., :1] ** 2, real) + 1e-2).rsqrt()
    plain = curves[..., :1] - _COSINE_SCALE * _USUAL_COSINE, curves[..., 1:]
    return real * torch.cat([*plain, centred, standard, centred * trust, trust * real], dim=2)


def _self_similarity(cells: Tensor) -> Tensor:
    """Each cell's cosine to those before and after it."""
    cells, count, curves = F.normalize(cells, dim=-1), cells.shape[1], []
    for lag in _LAGS:
        products = F.pad(torch.linalg.vecdot(cells[:, lag:], cells[:, :-lag]), (lag, lag))
        curves += [products[:, :count], products[:, -count:]]
    return torch.stack(curves, dim=2)


def _mean(curves: Tensor, real: Tensor) -> Tensor:
    return real.mT @ curves / real.sum(dim=1, keepdim=True)
