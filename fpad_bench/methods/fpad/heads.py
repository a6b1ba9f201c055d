"""F-PAD's two proposal stages, over any trunk."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from fpad_bench.methods.fpad.segments import moved, pool
from fpad_bench.methods.fpad.settings import FPADSettings
from fpad_bench.methods.parts.layers import SimilarityLogits
from fpad_bench.methods.parts.suppression import suppress
from fpad_bench.methods.parts.trunk import Trunk

SHORTEST_CELLS = 0.25
REFINEMENT_UNITS = (0.1, 0.2)


class Stage(NamedTuple):
    """For each of [buffer, n] segments, a foreground logit and offsets towards the truth."""

    segments: Tensor
    logits: Tensor
    offsets: Tensor


class Heads(nn.Module):
    def __init__(self, trunk: Trunk, settings: FPADSettings) -> None:
        super().__init__()
        self.settings = settings
        hidden = settings.hidden
        convolution = nn.Conv3d if trunk.spatial else nn.Conv1d
        self.convolution = convolution(trunk.context_channels, hidden, 3, padding=1)
        self.anchor_outputs = nn.Linear(hidden, 3 * len(settings.anchors))
        if settings.refinement_bins:
            self.refinement = nn.Sequential(
                nn.Linear((settings.refinement_bins + 2) * hidden + 1, hidden), nn.ReLU()
            )
        width = hidden if settings.refinement_bins else trunk.embedding_width
        self.proposal_outputs = nn.Linear(width, 3)
        for outputs in (self.anchor_outputs, self.proposal_outputs):
            nn.init.normal_(outputs.weight, std=0.01)
            nn.init.zeros_(outputs.bias)
        self.class_logits = SimilarityLogits(settings.temperature)

    def first_stage(self, context: Tensor) -> tuple[Stage, Tensor]:
        """The verdict on every anchor, and the [buffer, cells, hidden] map behind it."""
        hidden = self.convolution(context).relu()
        if hidden.ndim > 3:
            hidden = hidden.flatten(3).amax(dim=3)
        hidden = hidden.transpose(1, 2)
        outputs = self.anchor_outputs(hidden).float().view(len(hidden), -1, 3)
        centres = torch.arange(hidden.shape[1], device=hidden.device)[:, None] + 0.5
        half = outputs.new_tensor(self.settings.anchors) / 2
        anchors = torch.stack([centres - half, centres + half], dim=-1).view(1, -1, 2)
        return Stage(anchors.expand(len(hidden), -1, -1), outputs[..., 0], outputs[..., 1:]), hidden

    def proposals(self, first: Stage, lengths: Tensor, candidates: int, most: int) -> Tensor:
        """[buffer, n, 2] after NMS, padded with empty segments."""
        segments = moved(first.segments, first.offsets.detach(), lengths)
        usable = (segments.diff()[..., 0] >= SHORTEST_CELLS) & (
            first.segments.mean(-1) < lengths[:, None].clamp(min=1)
        )
        logits = first.logits.detach().masked_fill(~usable, -torch.inf)
        scores, best = (part.cpu() for part in logits.topk(min(candidates, logits.shape[1])))
        kept = []
        for own, rows, score in zip(segments.cpu(), best, scores, strict=True):
            real = score > -torch.inf
            own = own[rows[real]]
            kept.append(
                own[suppress(own.numpy(), score[real].numpy(), self.settings.proposal_nms, most)]
            )
        return pad_sequence([*kept, torch.zeros(1, 2)], batch_first=True)[:-1].to(lengths.device)

    def second_stage(self, segments: Tensor, features: Tensor, hidden: Tensor) -> Stage:
        """Reads the proposals' `features`, as in the paper, or bins of the first stage's map."""
        if bins := self.settings.refinement_bins:
            length = segments.diff().clamp(min=SHORTEST_CELLS)
            # One more bin on either side shows where the activity stops.
            edges = segments[..., :1] + length * torch.arange(-1, bins + 2).to(length) / bins
            parts = pool(hidden, edges.unfold(-1, 2, 1).flatten(1, 2), "mean")
            parts = parts.view(*segments.shape[:2], -1)
            features = self.refinement(torch.cat([parts, length.log() - 2], dim=-1))
        outputs = self.proposal_outputs(features).float()
        return Stage(segments, outputs[..., 0], outputs[..., 1:])
