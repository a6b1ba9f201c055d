"""F-PAD's settings. Lengths are cells of the trunk's map; docs/baselines.md explains each."""

from typing import Literal

from fpad_bench.methods.configs import Count, Lengths, Positive, Share, Weight
from fpad_bench.methods.parts.learned_settings import LearnedSettings


class TwoStageSettings(LearnedSettings, kw_only=True):
    pretraining_share: Share
    anchors: Lengths
    anchor_samples: Count
    proposal_nms: Share
    train_candidates: Count
    train_proposals: Count
    proposal_samples: Count
    temperature: Positive
    adaptation_weight: Weight

    test_candidates: Count
    test_proposals: Count
    #: The proposal score is a geometric mean of the two stages' scores, with this weight.
    first_stage_share: Share = 0
    proposal_threshold: Share
    similarity_threshold: float
    similarity_weight: Weight
    nms: Share


class FPADSettings(TwoStageSettings, kw_only=True):
    #: Added to features in training, as a share of their length. It means nothing on video.
    noise: Weight
    shuffled_share: Share
    #: The paper's method has none.
    phases: Literal[0] = 0

    def __post_init__(self) -> None:
        if min(self.anchors) > self.buffer_cells - 1:
            raise ValueError("no anchor fits in `buffer_cells`")


TEST_SETTINGS = (
    "test_candidates",
    "test_proposals",
    "first_stage_share",
    "proposal_threshold",
    "similarity_threshold",
    "similarity_weight",
    "nms",
)
