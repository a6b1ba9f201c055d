"""The settings of `fpad-plus`; docs/baselines.md explains them."""

from typing import Literal

from fpad_bench.methods.configs import Weight, Whole
from fpad_bench.methods.fpad.settings import TwoStageSettings


class FPADPlusSettings(TwoStageSettings, kw_only=True):
    pooling: Literal["max", "mean"]
    refinement_bins: Whole

    margin_weight: Weight
    length_weight: Weight
