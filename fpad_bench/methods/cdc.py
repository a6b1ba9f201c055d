"""After CDC (Shou et al., 2017): upsample time, score each frame, and group the frames.

Here a frame's score is its similarity to the supports. This is not a reproduction.
"""

import torch
from torch import Tensor, nn

from fpad_bench.methods.configs import Count, Positive
from fpad_bench.methods.parts.batches import Batch
from fpad_bench.methods.parts.frame_scoring import FrameScoring
from fpad_bench.methods.parts.grouping import FrameSettings
from fpad_bench.methods.parts.layers import (
    SimilarityLogits,
    class_entropy,
    class_similarity,
    masked_mean,
)
from fpad_bench.methods.parts.trunk import Trunk


class CDCSettings(FrameSettings, kw_only=True):
    upsampling: Count
    reach: Count
    temperature: Positive


class Heads(nn.Module):
    def __init__(self, trunk: Trunk, settings: CDCSettings) -> None:
        super().__init__()
        self.frames_per_cell = factor = settings.upsampling
        width, padding = trunk.embedding_width, settings.reach * factor
        self.upsampling = nn.ConvTranspose1d(
            width, width, factor + 2 * padding, factor, padding, groups=width, bias=False
        )
        # It starts as a smooth interpolation.
        with torch.no_grad():
            self.upsampling.weight[:] = torch.bartlett_window(factor + 2 * padding + 2, False)[1:-1]
        self.logits = SimilarityLogits(settings.temperature)

    def encode(self, cells: Tensor, trunk: Trunk) -> Tensor:
        return self.upsampling(trunk.embed(cells).transpose(1, 2)).transpose(1, 2).contiguous()

    def forward(self, frames: Tensor, supports: Tensor) -> Tensor:
        return self.logits(class_similarity(frames, supports).float())

    def frame_scores(self, frames: Tensor, supports: Tensor) -> Tensor:
        return self(frames, supports).softmax(dim=-1)[..., :-1]


class CDC(FrameScoring):
    revision = 1
    description = (
        "After CDC: upsamples time, scores each frame by its similarity to the supports, and "
        "groups the frames into segments. It follows an outline of the paper."
    )
    citation = (
        "Shou, Chan, Zareian, Miyazawa and Chang (2017). CDC: Convolutional-De-Convolutional "
        "Networks for Precise Temporal Action Localization in Untrimmed Videos. CVPR."
    )
    reproduction = False
    training_files = ()
    Settings = CDCSettings

    def build(self, trunk: Trunk) -> Heads:
        return Heads(trunk, self.settings)

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        frames = self.heads.encode(self.trunk.cells(self.trunk(batch.buffers)), self.trunk)
        logits = self.heads(frames, self.support_features(self.example_cells(batch.supports)))
        times = (torch.arange(frames.shape[1], device=self.device) + 0.5) / self.settings.upsampling
        entropy = class_entropy(logits, batch.holds(times))
        return {"frames": masked_mean(entropy, batch.real(times))}
