"""Opening what a run reads: features, raw video, or the annotations alone."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpad_bench.backbones.catalogue import backbone_for
from fpad_bench.backbones.text import class_vectors
from fpad_bench.common.errors import UserError
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.features.card import TextSpace
from fpad_bench.data.features.store import feature_names, open_features
from fpad_bench.data.video.files import find_videos
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.sources.features import BlindSource, FeatureSource
from fpad_bench.protocol.sources.ucf101 import WithUcf101
from fpad_bench.protocol.sources.video import BlindVideoSource, VideoSource
from fpad_bench.results.result import FRAMES, Features
from fpad_bench.runs.backbone import describe_backbone


class InputChoice(NamedTuple):
    """`accepted` is the method's `inputs`; the others are the run's options."""

    accepted: Collection[str]
    features: str | Path | None = None
    backbone: str | None = None
    supports: str | Path | None = None


class Inputs(NamedTuple):
    """`features` is None if clips have no content. Paths in its lineage start at `folder`."""

    source: Source
    features: Features | None = None
    folder: Path | None = None
    text: TextSpace | None = None

    def class_vectors(self, names: Sequence[str]) -> NDArray[np.float32]:
        if self.features == FRAMES:
            raise UserError(
                "`zero_shot = True` asks for class names in the space of features, and this method "
                "reads frames. Write `uses_text = True` in its place, to get the names."
            )
        if not (self.text and self.folder and self.features):
            raise UserError(
                "This method needs features that say how text maps into their space, such as "
                "THUMOS14's `reference`, or those that `extract --backbone xclip` writes."
            )
        vectors = class_vectors(self.text, self.folder, names)
        if vectors.shape[1] != self.features.width:
            raise UserError(
                f"{self.folder}: its text encoder gives {vectors.shape[1]} values, and the "
                f"features have {self.features.width}."
            )
        return vectors


def is_on_video(accepted: Collection[str], backbone: str | None) -> bool:
    """Whether a run reads frames in place of features. `accepted` is the method's `inputs`."""
    return bool(backbone) or ("video" in accepted and "features" not in accepted)


def open_inputs(dataset: Dataset, choice: InputChoice) -> Inputs:
    if is_on_video(choice.accepted, choice.backbone):
        inputs = _video_inputs(dataset, choice)
        if not choice.supports:
            return inputs
        folder, blind = Path(choice.supports).expanduser(), not choice.accepted
        return inputs._replace(source=WithUcf101(dataset, inputs.source, folder, blind))
    if choice.supports:
        raise UserError("--supports needs a run on raw video. Give --backbone.")
    return _feature_inputs(dataset, choice)


def _feature_inputs(dataset: Dataset, choice: InputChoice) -> Inputs:
    if not choice.accepted and choice.features is None and len(feature_names(dataset)) != 1:
        return Inputs(Source(dataset))
    found = open_features(dataset, choice.features)
    videos = dataset.training.keys() | dataset.test.keys()
    found.check(videos)
    if not choice.accepted:
        return Inputs(BlindSource(dataset, found))
    features = Features(
        name=found.name,
        backbone=found.card.backbone,
        pretrained_on=found.card.pretrained_on,
        width=found.width,
        hash=found.digest(videos),
    )
    return Inputs(FeatureSource(dataset, found), features, found.folder, found.card.text)


def _video_inputs(dataset: Dataset, choice: InputChoice) -> Inputs:
    if choice.features and not choice.backbone:
        raise UserError("This method reads frames, not features. Leave out --features.")
    if choice.features:
        raise UserError("Give --backbone to run on raw video, or --features, but not both.")
    if choice.accepted and "video" not in choice.accepted:
        raise UserError("This method does not run on raw video. Use `extract`, then --features.")
    files = find_videos(dataset)
    if not choice.accepted:
        return Inputs(BlindVideoSource(dataset, files))
    if not choice.backbone:
        return Inputs(VideoSource(dataset, files), FRAMES)
    features, folder = describe_backbone(backbone_for(dataset.name, choice.backbone))
    return Inputs(VideoSource(dataset, files), features, folder)
