"""F-PAD's settings. Lengths are cells of the trunk's map; docs/baselines.md explains each."""

from typing import Literal

from fpad_bench.methods.configs import Count, Lengths, Positive, Share, Weight, Whole
from fpad_bench.methods.parts.learned_settings import LearnedSettings


class FPADSettings(LearnedSettings, kw_only=True):
    pretraining_share: Share
    anchors: Lengths
    anchor_samples: Count
    proposal_nms: Share
    train_candidates: Count
    train_proposals: Count
    proposal_samples: Count
    pooling: Literal["max", "mean"]
    refinement_bins: Whole
    temperature: Positive
    adaptation_weight: Weight

    test_candidates: Count
    test_proposals: Count
    proposal_threshold: Share
    similarity_threshold: float
    similarity_weight: Weight
    margin_weight: Weight
    length_weight: Weight
    nms: Share


TEST_SETTINGS = (
    "test_candidates",
    "test_proposals",
    "proposal_threshold",
    "similarity_threshold",
    "similarity_weight",
    "margin_weight",
    "length_weight",
    "nms",
)
