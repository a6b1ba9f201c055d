"""What stands in for C3D when `fpad` runs on precomputed features."""

import math

import torch
from torch import Tensor, nn

from fpad_bench.methods.fpad.settings import FPADSettings
from fpad_bench.methods.parts.feature_trunk import WhitenedTrunk
from fpad_bench.methods.parts.layers import DilatedStack

# The length of a normalised cell, at which the layers' usual initial weights suit it.
_CELL_NORM = 8.0


class FeatureEncoder(WhitenedTrunk):
    """The normalised features are conv5b, for queries and supports alike. One layer is fc6."""

    settings: FPADSettings

    def __init__(self, feature_width: int, settings: FPADSettings) -> None:
        super().__init__(feature_width, settings)
        self.noise = settings.noise / math.sqrt(self.width)
        self.pooled_width = self.embedding_width = 2 * self.width
        self.context_channels = settings.hidden
        self.convolutions = nn.Sequential(
            nn.Conv1d(self.width, settings.hidden, 3, padding=1, padding_mode="replicate"),
            DilatedStack(settings.hidden, settings.context_layers),
        )
        self.fc6_change = nn.Linear(self.pooled_width, self.embedding_width)
        for parameter in self.fc6_change.parameters():
            nn.init.zeros_(parameter)

    def forward(self, features: Tensor) -> Tensor:
        cells = self.whiten(features)
        if self.training:
            cells = nn.functional.normalize(cells + self.noise * torch.randn_like(cells), dim=-1)
        return _CELL_NORM * cells.transpose(1, 2)

    def context(
        self, maps: Tensor, classes: Tensor | None = None, lengths: Tensor | None = None
    ) -> Tensor:
        """The proposal subnet's first convolutions, which see as far as those of C3D do."""
        assert lengths is not None
        real = torch.arange(maps.shape[2], device=maps.device) < lengths[:, None, None]
        mean = (maps * real).sum(dim=2, keepdim=True) / real.sum(dim=2, keepdim=True).clamp(min=1)
        centred = (maps - mean) * real
        if self.training:
            # A buffer with its channels shuffled shows an activity that no base class looks like.
            draws = torch.rand_like(centred[..., :1])
            shuffled = centred.take_along_dim(draws.argsort(dim=1), dim=1) * (draws - 0.5).sign()
            chosen = torch.rand_like(draws[:, :1]) < self.settings.shuffled_share
            centred = torch.where(chosen, shuffled, centred)
        return self.convolutions(centred)

    def cells(self, maps: Tensor) -> Tensor:
        """Each channel and its negative: whitening gives signs, and a maximum sees only one."""
        return torch.cat([maps.mT, -maps.mT], dim=2)

    def embed(self, pooled: Tensor) -> Tensor:
        """fc6 has no pretrained weights here, so it starts by joining each channel's two signs."""
        start = pooled - pooled.roll(self.width, dims=-1)
        return (start + self.settings.embedding_scale * self.fc6_change(pooled)).relu()
