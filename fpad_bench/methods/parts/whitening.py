"""Linear maps of features, fitted to the base videos without their labels."""

import math

import torch
from torch import Tensor

from fpad_bench.methods.parts.learned_settings import TrainingSettings

# The floor is a share of the variance that each of this many directions would have.
_FLOOR_DIRECTIONS = 128
_SPARE_AXES = 16


def whitening_of(rows: Tensor, settings: TrainingSettings) -> Tensor:
    """A matrix that evens out the directions, so that a few strong ones do not decide a cosine.

    Rows are not centred: the base mean is not the novel one.
    """
    variance, axes = torch.linalg.eigh((rows.T @ rows).double() / len(rows))
    # The floor keeps directions that base videos lack, but novel ones use, from blowing up.
    # Neither more columns nor a large mean, as non-negative features have, may move it.
    typical = rows.var(dim=0, correction=0).sum() / min(rows.shape[1], _FLOOR_DIRECTIONS)
    floored = variance.clamp(min=0) + settings.whitening_floor * typical + 1e-12
    return axes * floored ** (-settings.whitening / 2) @ axes.T


def reduction_of(rows: Tensor, width: int) -> Tensor:
    """A matrix that takes rows to `width` columns, and about keeps the products between any rows.

    Half of the columns are the rows' main axes. The others are a random projection of all that
    is left, because a novel class may differ from the rest along axes that no base video uses.
    """
    _, _, axes = torch.svd_lowrank(rows, min(width // 2 + _SPARE_AXES, *rows.shape))
    main = axes[:, : width // 2]
    random = torch.randn(rows.shape[1], width - main.shape[1])
    others = torch.linalg.qr(random - main @ (main.T @ random)).Q
    gain = math.sqrt((rows.shape[1] - main.shape[1]) / others.shape[1])
    return torch.cat([main, gain * others], dim=1)
