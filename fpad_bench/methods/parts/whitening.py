"""Evening out the directions of an embedding, so that a few strong ones do not decide a cosine."""

import torch
from torch import Tensor

from fpad_bench.methods.parts.learned_settings import LearnedSettings


def whitening_of(rows: Tensor, settings: LearnedSettings) -> Tensor:
    """A matrix to multiply rows by. They are not centred: the base mean is not the novel one."""
    variance, axes = torch.linalg.eigh((rows.T @ rows).double() / len(rows))
    # The floor keeps directions that base videos lack, but novel ones use, from blowing up.
    floored = variance.clamp(min=0) + settings.whitening_floor * variance.mean() + 1e-12
    return axes * floored ** (-settings.whitening / 2) @ axes.T
