"""Opening what a run reads: features, raw video, or the annotations alone."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from fpad_bench.backbones.catalogue import backbone_for
from fpad_bench.common.errors import UserError
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.features.store import feature_names, open_features
from fpad_bench.data.video.files import find_videos
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.sources.features import BlindSource, FeatureSource
from fpad_bench.protocol.sources.ucf101 import WithUcf101
from fpad_bench.protocol.sources.video import BlindVideoSource, VideoSource
from fpad_bench.results.result import Features
from fpad_bench.runs.backbone import describe_backbone
from fpad_bench.runs.spec import EpisodeChoice, RunSpec


class Inputs(NamedTuple):
    """`features` is None if clips have no content. Paths in its lineage start at `folder`."""

    source: Source
    features: Features | None = None
    folder: Path | None = None


def open_inputs(dataset: Dataset, choice: EpisodeChoice, accepted: Collection[str]) -> Inputs:
    """`accepted` is the method's `inputs`."""
    if isinstance(choice, RunSpec) and choice.backbone:
        inputs = _video_inputs(dataset, choice, choice.backbone, accepted)
        if choice.supports:
            folder = Path(choice.supports).expanduser()
            return inputs._replace(source=WithUcf101(dataset, inputs.source, folder, not accepted))
        return inputs
    if isinstance(choice, RunSpec) and choice.supports:
        raise UserError("--supports needs a run on raw video. Give --backbone.")
    if not accepted and choice.features is None and len(feature_names(dataset)) != 1:
        return Inputs(Source(dataset))
    if accepted and "features" not in accepted:
        raise UserError("This method runs on raw video only. Give --backbone.")
    found = open_features(dataset, choice.features)
    videos = dataset.training.keys() | dataset.test.keys()
    found.check(videos)
    if not accepted:
        return Inputs(BlindSource(dataset, found))
    features = Features(
        name=found.name,
        backbone=found.card.backbone,
        pretrained_on=found.card.pretrained_on,
        width=found.width,
        hash=found.digest(videos),
    )
    return Inputs(FeatureSource(dataset, found), features, found.folder)


def _video_inputs(
    dataset: Dataset, choice: RunSpec, backbone: str, accepted: Collection[str]
) -> Inputs:
    if choice.features:
        raise UserError("Give --backbone to run on raw video, or --features, but not both.")
    if accepted and "video" not in accepted:
        raise UserError("This method does not run on raw video. Use `extract`, then --features.")
    files = find_videos(dataset)
    if not accepted:
        return Inputs(BlindVideoSource(dataset, files))
    features, folder = describe_backbone(backbone_for(dataset.name, backbone))
    return Inputs(VideoSource(dataset, files), features, folder)
