"""F-PAD's two proposal stages, over any trunk."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from fpad_bench.methods.fpad.segments import apply_offsets
from fpad_bench.methods.fpad.settings import TwoStageSettings
from fpad_bench.methods.parts.layers import SimilarityLogits
from fpad_bench.methods.parts.suppression import suppress
from fpad_bench.methods.parts.trunk import Trunk

SHORTEST_CELLS = 0.25
_SECOND_STAGE_UNITS = (0.1, 0.2)


class Stage(NamedTuple):
    """For each of [buffer, n] segments, a foreground logit and offsets towards the truth."""

    segments: Tensor
    logits: Tensor
    offsets: Tensor
    #: What one unit of `offsets` means, for the centre's shift and for the log length.
    units: Tensor | float = 1.0

    def refined(self, lengths: Tensor) -> Tensor:
        """The segments after regression, inside buffers of these `lengths`."""
        return apply_offsets(self.segments, self.offsets.detach() * self.units, lengths)


class Heads(nn.Module):
    """The paper's section 3.2. `width` is that of what the second stage's heads read."""

    anchor_lengths: Tensor
    units: Tensor

    def __init__(self, trunk: Trunk, settings: TwoStageSettings, width: int) -> None:
        super().__init__()
        self.settings = settings
        self.register_buffer("anchor_lengths", torch.tensor(settings.anchors), persistent=False)
        self.register_buffer("units", torch.tensor(_SECOND_STAGE_UNITS), persistent=False)
        hidden = settings.hidden
        convolution = nn.Conv3d if trunk.spatial else nn.Conv1d
        self.convolution = convolution(trunk.context_channels, hidden, 3, padding=1)
        self.anchor_outputs = nn.Linear(hidden, 3 * len(settings.anchors))
        self.proposal_outputs = nn.Linear(width, 3)
        for outputs in (self.anchor_outputs, self.proposal_outputs):
            nn.init.normal_(outputs.weight, std=0.01)
            nn.init.zeros_(outputs.bias)
        self.class_logits = SimilarityLogits(settings.temperature)

    def first_stage(self, context: Tensor) -> tuple[Stage, Tensor]:
        """The outputs for every anchor, and the [buffer, cells, hidden] map behind it."""
        hidden = self.convolution(context).relu()
        if hidden.ndim > 3:
            hidden = hidden.flatten(3).amax(dim=3)
        hidden = hidden.transpose(1, 2)
        outputs = self.anchor_outputs(hidden).float().view(len(hidden), -1, 3)
        centres = torch.arange(hidden.shape[1], device=hidden.device)[:, None] + 0.5
        half = self.anchor_lengths / 2
        anchors = torch.stack([centres - half, centres + half], dim=-1).view(1, -1, 2)
        return Stage(anchors.expand(len(hidden), -1, -1), outputs[..., 0], outputs[..., 1:]), hidden

    def proposals(self, first: Stage, lengths: Tensor, candidates: int, most: int) -> Tensor:
        """[buffer, n, 3]: start, end and logit of the best after NMS, padded with zeros."""
        segments = first.refined(lengths)
        usable = (segments.diff()[..., 0] >= SHORTEST_CELLS) & (
            first.segments.mean(-1) < lengths[:, None].clamp(min=1)
        )
        logits = first.logits.detach().masked_fill(~usable, -torch.inf)
        scores, best = logits.topk(min(candidates, logits.shape[1]))
        rows = torch.cat([segments.take_along_dim(best[..., None], 1), scores[..., None]], dim=2)
        kept = []
        for own in rows.cpu().numpy():
            own = own[own[:, 2] > -torch.inf]
            order = suppress(own[:, :2], own[:, 2], self.settings.proposal_nms, most)
            kept.append(torch.from_numpy(own[order]))
        return pad_sequence([*kept, torch.zeros(1, 3)], batch_first=True)[:-1].to(lengths.device)

    def second_stage(self, segments: Tensor, features: Tensor, hidden: Tensor) -> Stage:
        """Two linear heads on the features that the similarity network reads too."""
        outputs = self.proposal_outputs(features).float()
        return Stage(segments, outputs[..., 0], outputs[..., 1:], self.units)
