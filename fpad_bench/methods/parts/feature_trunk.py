"""The trunk over precomputed features."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.methods.parts.batches import Batch, training_episodes
from fpad_bench.methods.parts.feature_reader import FeatureReader, cell_seconds_for
from fpad_bench.methods.parts.layers import DilatedStack, self_similarity
from fpad_bench.methods.parts.learned_settings import LearnedSettings, TrainingSettings
from fpad_bench.methods.parts.phases import PhaseCues
from fpad_bench.methods.parts.trunk import Buffer, Trunk
from fpad_bench.methods.parts.whitening import reduction_of, whitening_of
from fpad_bench.protocol.views import Clip, TrainingSet

_VIDEOS_FOR_STATISTICS = 500
# The videos that give the statistics are held at their full width, in 400 MB.
_VALUES_FOR_STATISTICS = 100_000_000
_ROWS_PER_VIDEO = 256
_ROWS_FOR_REDUCTION = 8000
_LAGS = (1, 2, 4, 8, 16)


class WhitenedTrunk(Trunk):
    """Normalises features of any shape: cells of one length, whitened, and at unit length."""

    spatial = False
    test_batch = 32
    threads = 1
    reduction: Tensor | None
    whitening: Tensor
    cell: Tensor

    def __init__(self, feature_width: int, settings: TrainingSettings) -> None:
        super().__init__()
        self.settings, self.feature_width = settings, feature_width
        self.width = width = min(feature_width, settings.most_width or feature_width)
        reduction = torch.eye(feature_width, width) if width < feature_width else None
        self.register_buffer("reduction", reduction)
        self.register_buffer("whitening", torch.eye(width))
        self.register_buffer("cell", torch.ones((), dtype=torch.float64))

    @property
    def cell_seconds(self) -> float:
        return self.cell.item()

    @property
    def reader(self) -> FeatureReader:
        reduction = None if self.reduction is None else self.reduction.cpu()
        return FeatureReader(self.cell_seconds, reduction)

    def fit(self, data: TrainingSet) -> TrainingSet:
        """Reads each video once, and gives them all back compact."""
        self.cell.fill_(cell_seconds_for(data))
        clips = [video.clip for video in data.videos]
        values = sum(map(self.length, clips)) * self.feature_width
        skip = math.ceil(max(len(clips) / _VIDEOS_FOR_STATISTICS, values / _VALUES_FOR_STATISTICS))
        clips[::skip] = map(FeatureReader(self.cell_seconds).compact, clips[::skip])
        if self.reduction is not None:
            share = _ROWS_FOR_REDUCTION // len(clips[::skip])
            self.reduction.copy_(reduction_of(_some_rows(clips[::skip], share), self.width))
        clips = list(map(self.reader.compact, clips))
        videos = [video._replace(clip=clip) for video, clip in zip(data.videos, clips, strict=True)]

        skip = math.ceil(len(clips) / _VIDEOS_FOR_STATISTICS)
        rows = _some_rows(clips[::skip], _ROWS_PER_VIDEO)
        self.whitening.copy_(whitening_of(rows, self.settings))
        return data._replace(videos=videos)

    @contextmanager
    def batches(
        self, data: TrainingSet, steps: range, scratch: Path | None
    ) -> Iterator[Iterator[Batch]]:
        yield map(training_episodes(data, self.reader, self.settings).__getitem__, steps)

    def encoded_buffers(self, clip: Clip, cells: int) -> Iterator[tuple[list[Buffer], Tensor]]:
        return super().encoded_buffers(self.reader.compact(clip), cells)

    def whiten(self, features: Tensor) -> Tensor:
        return F.normalize(features @ self.whitening, dim=-1)


class FeatureTrunk(WhitenedTrunk):
    """Whitened features, through an embedding that starts as the identity.

    Few base classes cannot teach an embedding from scratch, nor what an activity looks like. So the
    context map reads only cues that hold for any class: how the video changes, and its phases.
    """

    settings: LearnedSettings

    def __init__(self, feature_width: int, settings: LearnedSettings) -> None:
        super().__init__(feature_width, settings)
        self.pooled_width = self.embedding_width = width = self.width
        self.context_channels = hidden = settings.hidden
        self.correction = nn.Sequential(
            nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)
        )
        for parameter in self.correction[-1].parameters():
            nn.init.zeros_(parameter)
        self.phases = PhaseCues(width, settings.phases)
        self.cues = nn.Conv1d(2 * len(_LAGS) + 1 + self.phases.channels, hidden, 1)
        self.surroundings = DilatedStack(hidden, settings.context_layers)

    def fit(self, data: TrainingSet) -> TrainingSet:
        data = super().fit(data)
        videos = data.videos[:: math.ceil(len(data.videos) / _VIDEOS_FOR_STATISTICS)]
        features = (torch.from_numpy(video.clip.features).to(self.device) for video in videos)
        self.phases.fit(videos, map(self.whiten, features), data.classes)
        return data

    def forward(self, features: Tensor) -> Tensor:
        whitened = self.whiten(features)
        if self.settings.embedding_scale:
            scale = math.sqrt(self.pooled_width)
            correction = self.correction(whitened * scale) / scale
            whitened = whitened + self.settings.embedding_scale * correction
        return whitened.transpose(1, 2)

    def context(
        self, maps: Tensor, classes: Tensor | None = None, lengths: Tensor | None = None
    ) -> Tensor:
        fixed = maps.detach()
        cues = torch.cat([self_similarity(fixed, _LAGS), self.phases(fixed, classes)], dim=1)
        return self.surroundings(self.cues(cues))


def _some_rows(clips: list[Clip], most_of_each: int) -> Tensor:
    every = (clip.features for clip in clips)
    return torch.cat([torch.tensor(rows[:: len(rows) // most_of_each + 1]) for rows in every])
