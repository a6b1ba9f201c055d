"""The settings of `dense`; docs/dense.md explains them."""

from typing import Literal

from fpad_bench.methods.configs import Count, Positive, Share, Weight, Whole
from fpad_bench.methods.parts.learned_settings import LearnedSettings

Part = Literal[
    "self_similarity",
    "second_look",
    "length",
    "other_scales",
    "mirroring",
    "reweighting",
    "similarity",
]


class DenseSettings(LearnedSettings, kw_only=True):
    first_layers: Whole
    second_layers: Whole
    identity_weight: Weight
    length_weight: Weight
    candidates: Count
    nms: Share
    soft_nms: Weight
    #: Parts to leave out, for the ablation.
    without: tuple[Part, ...]
    networks: Count
    instance_cells: Positive
    length_noise: Weight
    class_whitening: Share
    proposals: Count

    def __post_init__(self) -> None:
        if self.embedding_scale:
            raise ValueError("`embedding_scale` must be 0, as this method learns no embedding")


TEST_SETTINGS = ("identity_weight", "length_weight")
