"""`fpad-plus`: F-PAD's two stages and losses, with other inputs, pooling and scores."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from fpad_bench.methods.fpad.heads import Heads
from fpad_bench.methods.fpad.method import CITATION
from fpad_bench.methods.fpad.segments import mean_over
from fpad_bench.methods.fpad.settings import TEST_SETTINGS
from fpad_bench.methods.fpad.two_stage import TwoStage
from fpad_bench.methods.fpad_plus.heads import BinnedHeads
from fpad_bench.methods.fpad_plus.settings import FPADPlusSettings
from fpad_bench.methods.parts.trunk import Trunk


class FPADPlus(TwoStage):
    revision = 1
    description = (
        "Our variant of F-PAD, not the paper's method. It adds cues that hold for any class, a "
        "second stage that sees a proposal's surroundings, a margin term and a length prior."
    )
    citation = CITATION
    reproduction = False
    training_files = ()
    Settings = FPADPlusSettings
    test_settings = (*TEST_SETTINGS, "margin_weight", "length_weight")

    def build(self, trunk: Trunk) -> Heads:
        if self.settings.refinement_bins:
            return BinnedHeads(trunk, self.settings)
        return Heads(trunk, self.settings, trunk.embedding_width)

    def extra_score(self, segments: NDArray, similarity: NDArray, typical: NDArray) -> NDArray:
        """The log softmax of the label, minus the cost of a length unlike that of its supports."""
        settings, best = self.settings, similarity.max(axis=0)
        margin = -np.logaddexp.reduce((similarity - best) / settings.temperature, axis=0)
        misfit = np.log(np.diff(segments)[:, 0] / typical) ** 2
        return settings.margin_weight * margin - settings.length_weight * misfit

    def proposal_features(self, cells: Tensor, segments: Tensor) -> Tensor:
        if self.settings.pooling == "max":
            return super().proposal_features(cells, segments)
        return self.trunk.embed(mean_over(cells, segments))

    def support_features(self, cells: Tensor) -> Tensor:
        if self.settings.pooling == "max":
            return super().support_features(cells)
        return self.trunk.embed(cells.mean(dim=-2))
