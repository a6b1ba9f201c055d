"""A second stage that sees where an activity starts and stops."""

import torch
from torch import Tensor, nn

from fpad_bench.methods.fpad.heads import SHORTEST_CELLS, Heads, Stage
from fpad_bench.methods.fpad.segments import mean_over
from fpad_bench.methods.fpad_plus.settings import FPADPlusSettings
from fpad_bench.methods.parts.trunk import Trunk


class BinnedHeads(Heads):
    """The second stage reads bins of the first stage's map, and the proposal's length."""

    def __init__(self, trunk: Trunk, settings: FPADPlusSettings) -> None:
        self.bins, hidden = settings.refinement_bins, settings.hidden
        super().__init__(trunk, settings, hidden)
        self.refinement = nn.Sequential(nn.Linear((self.bins + 2) * hidden + 1, hidden), nn.ReLU())

    def second_stage(self, segments: Tensor, features: Tensor, hidden: Tensor) -> Stage:
        length = segments.diff().clamp(min=SHORTEST_CELLS)
        # One more bin on either side shows where the activity stops.
        steps = torch.arange(-1, self.bins + 2, dtype=length.dtype, device=length.device)
        edges = segments[..., :1] + length * steps / self.bins
        parts = mean_over(hidden, edges.unfold(-1, 2, 1).flatten(1, 2))
        parts = parts.view(*segments.shape[:2], -1)
        refined = self.refinement(torch.cat([parts, length.log() - 2], dim=-1))
        return super().second_stage(segments, refined, hidden)
