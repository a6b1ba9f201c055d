"""All that `dense` learns from the base instances."""

import torch
from torch import Tensor, nn

from fpad_bench.methods.dense import scoring
from fpad_bench.methods.dense.network import Locator
from fpad_bench.methods.dense.settings import DenseSettings


class Heads(nn.Module):
    usual_name: Tensor
    base_log_seconds: Tensor
    #: The weights of the two logistic models.
    hit: Tensor
    identity: Tensor

    def __init__(self, feature_width: int, settings: DenseSettings) -> None:
        super().__init__()
        self.locator = Locator(settings)
        self.register_buffer("usual_name", torch.zeros(feature_width))
        self.register_buffer("base_log_seconds", torch.zeros(()))
        self.register_buffer("hit", torch.tensor(scoring.HIT_PRIOR))
        self.register_buffer("identity", torch.tensor(scoring.IDENTITY_PRIOR))
