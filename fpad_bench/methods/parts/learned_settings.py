"""The settings that all learned methods share. docs/baselines.md explains them."""

from typing import Annotated, Literal

from msgspec import Meta

from fpad_bench.methods.configs import Count, Positive, Share, Weight, Whole
from fpad_bench.methods.method import MethodSettings

Phases = Annotated[int, Meta(ge=0, le=9)]


class TrainingSettings(MethodSettings, kw_only=True):
    steps: Count
    batch: Count
    buffer_cells: Count
    #: Shots in training episodes; 0 for as many as the run tests with.
    train_shots: Whole
    stretch: Weight
    optimiser: Literal["adamw", "sgd"]
    learning_rate: Positive
    weight_decay: Weight
    schedule: Literal["cosine", "constant"]
    hidden: Count
    whitening: Share = 0
    whitening_floor: Weight = 0
    #: Wider features are reduced to this width; 0 keeps any width. It means nothing on video.
    most_width: Whole = 0


class LearnedSettings(TrainingSettings, kw_only=True):
    """These shape the layers of a trunk over features, and mean nothing on video."""

    embedding_scale: Weight = 0
    phases: Phases = 0
    context_layers: Whole = 0
