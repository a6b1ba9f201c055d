"""The settings of `dense`; docs/dense.md explains them."""

from typing import Literal

from fpad_bench.methods.configs import Count, Positive, Share, Weight, Whole
from fpad_bench.methods.parts.learned_settings import Phases, TrainingSettings

Part = Literal[
    "self_similarity",
    "second_look",
    "support_cues",
    "length",
    "other_scales",
    "whole_query",
    "mirroring",
    "reweighting",
    "similarity",
]


class DenseSettings(TrainingSettings, kw_only=True):
    class_whitening: Share
    phases: Phases
    instance_cells: Positive
    length_noise: Weight
    networks: Count
    first_layers: Whole
    second_layers: Whole
    #: Parts to leave out, for the ablation.
    without: tuple[Part, ...]

    candidates: Count
    proposals: Count
    nms: Share
    soft_nms: Weight

    least_identity: Share
    identity_weight: Weight
    length_weight: Weight
    detections_per_class: Whole


TEST_SETTINGS = ("least_identity", "identity_weight", "length_weight", "detections_per_class")
