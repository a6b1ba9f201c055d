"""The settings of `dense`; docs/dense.md explains them."""

from typing import Literal

from fpad_bench.methods.configs import Count, Share, Weight, Whole
from fpad_bench.methods.parts.learned_settings import LearnedSettings

Part = Literal["context", "similarity", "length", "second_look"]


class DenseSettings(LearnedSettings, kw_only=True):
    first_layers: Whole
    second_layers: Whole
    #: Parts to leave out, for the ablation.
    without: tuple[Part, ...]

    identity_weight: Weight
    length_weight: Weight
    candidates: Count
    nms: Share
    soft_nms: Weight


TEST_SETTINGS = (
    "identity_weight",
    "length_weight",
    "candidates",
    "nms",
    "soft_nms",
)
