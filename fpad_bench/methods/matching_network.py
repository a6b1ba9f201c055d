"""After the sliding-window matching network of Yang, He and Porikli (2018). Not a reproduction.

Windows and supports share an encoder, and supports are embedded in each other's context. A small
network reads the correlations around each window; all scales are merged for each frame.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.methods.configs import Count
from fpad_bench.methods.parts.batches import Batch
from fpad_bench.methods.parts.frame_scoring import FrameScoring
from fpad_bench.methods.parts.grouping import FrameSettings
from fpad_bench.methods.parts.layers import DilatedStack, masked_mean
from fpad_bench.methods.parts.trunk import Trunk


class MatchingSettings(FrameSettings, kw_only=True):
    scales: Count
    correlation_layers: Count


class Heads(nn.Module):
    frames_per_cell = 1

    def __init__(self, trunk: Trunk, settings: MatchingSettings) -> None:
        super().__init__()
        self.widths = [2 ** (scale + 1) - 1 for scale in range(settings.scales)]
        self.context_weight = nn.Parameter(torch.zeros(()))
        self.reader = nn.Sequential(
            nn.Conv1d(2 * settings.scales, settings.hidden, 3, padding=1, padding_mode="replicate"),
            DilatedStack(settings.hidden, settings.correlation_layers),
            nn.Conv1d(settings.hidden, 1, 1),
        )

    def encode(self, cells: Tensor, trunk: Trunk) -> Tensor:
        """[batch, scales, cells, width]: a window of each scale, centred on each cell."""
        maps = cells.transpose(1, 2)
        windows = [
            F.avg_pool1d(F.pad(maps, (width // 2,) * 2, mode="replicate"), width, 1)
            for width in self.widths
        ]
        return F.normalize(trunk.embed(torch.stack(windows, dim=1).transpose(2, 3)), dim=-1)

    def forward(self, windows: Tensor, supports: Tensor) -> Tensor:
        """Foreground logits, [batch, cells, ways]."""
        unit = F.normalize(supports, dim=-1).flatten(0, 1)
        in_context = unit + self.context_weight * (unit @ unit.T).softmax(dim=-1) @ unit
        classes = F.normalize(in_context, dim=-1).view_as(supports).mean(dim=1)
        correlation = (windows @ classes.T).permute(0, 3, 1, 2)
        lead = correlation - correlation.amax(dim=1, keepdim=True)
        logits = self.reader(4 * torch.cat([correlation, lead], dim=2).flatten(0, 1))
        return logits.view(len(windows), len(classes), -1).transpose(1, 2).float()

    def frame_scores(self, windows: Tensor, supports: Tensor) -> Tensor:
        return self(windows, supports).sigmoid()


class MatchingNetwork(FrameScoring):
    revision = 1
    description = (
        "After Yang et al.'s matching network, the method that the F-PAD paper reports as "
        '"sliding window": a small network reads the correlations of windows with the supports. '
        "It follows an outline of their paper."
    )
    citation = (
        "Yang, He and Porikli (2018). One-Shot Action Localization by Learning Sequence Matching "
        "Network. CVPR."
    )
    reproduction = False
    training_files = ()
    Settings = MatchingSettings

    def build(self, trunk: Trunk) -> Heads:
        return Heads(trunk, self.settings)

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        windows = self.heads.encode(self.trunk.cells(self.trunk(batch.buffers)), self.trunk)
        logits = self.heads(windows, self.support_features(self.example_cells(batch.supports)))
        times = torch.arange(logits.shape[1], device=self.device) + 0.5
        targets = batch.holds(times).float()
        entropy = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
        return {"windows": masked_mean(entropy.mean(dim=-1), batch.real(times))}
