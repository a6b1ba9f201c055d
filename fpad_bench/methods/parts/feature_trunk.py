"""The trunk over precomputed features."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fpad_bench.methods.parts.layers import DilatedStack, self_similarity
from fpad_bench.methods.parts.learned_settings import LearnedSettings
from fpad_bench.methods.parts.phases import PhaseCues
from fpad_bench.methods.parts.trunk import EXAMPLE_STEPS, Trunk
from fpad_bench.methods.parts.whitening import whitening_of
from fpad_bench.protocol.views import Clip, TrainingSet

# Cells are merged until the median base instance spans fewer than twice this many.
_CELLS_PER_INSTANCE = 12
_VIDEOS_FOR_STATISTICS = 500
_ROWS_PER_VIDEO = 256
_LAGS = (1, 2, 4, 8, 16)


class FeatureTrunk(Trunk):
    """Whitened features, through an embedding that starts as the identity.

    Few base classes cannot teach an embedding from scratch, nor what an activity looks like. So the
    context map reads only cues that hold for any class: how the video changes, and its phases.
    """

    spatial = False
    test_batch = 32
    threads = 1
    whitening: Tensor
    cell: Tensor

    def __init__(self, width: int, settings: LearnedSettings) -> None:
        super().__init__()
        self.settings = settings
        self.pooled_width = self.embedding_width = width
        self.context_channels = hidden = settings.hidden
        self.register_buffer("whitening", torch.eye(width))
        self.register_buffer("cell", torch.ones((), dtype=torch.float64))
        self.correction = nn.Sequential(
            nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)
        )
        for parameter in self.correction[-1].parameters():
            nn.init.zeros_(parameter)
        self.phases = PhaseCues(width, settings.phases)
        self.cues = nn.Conv1d(2 * len(_LAGS) + 1 + self.phases.channels, hidden, 1)
        self.surroundings = DilatedStack(hidden, settings.context_layers)

    @property
    def cell_seconds(self) -> float:
        return self.cell.item()

    def fit(self, data: TrainingSet) -> None:
        videos = data.videos[:: len(data.videos) // _VIDEOS_FOR_STATISTICS + 1]
        clips = [video.clip for video in videos]
        stride = np.median([clip.stride for clip in clips])
        length = np.median(np.concatenate([np.diff(one.segments) for one in data.videos]))
        self.cell.fill_(stride * max(length // (stride * _CELLS_PER_INSTANCE), 1))

        every = (clip.features for clip in clips)
        rows = torch.cat([torch.tensor(one[:: len(one) // _ROWS_PER_VIDEO + 1]) for one in every])
        self.whitening.copy_(whitening_of(rows, self.settings))
        embedded = (self._whiten(torch.tensor(clip.features, device=self.device)) for clip in clips)
        self.phases.fit(videos, embedded, data.classes)

    def read(
        self, clip: Clip, start: float, end: float, cells: int, rng: np.random.Generator | None
    ) -> Tensor:
        samples = max(round(self.cell_seconds / clip.stride), 1)
        times = start + (np.arange(cells * samples) + 0.5) * (end - start) / (cells * samples)
        return torch.from_numpy(clip.features_at(times.reshape(cells, samples)).mean(axis=1))

    def read_example(self, clip: Clip, rng: np.random.Generator | None) -> Tensor:
        return self.read(clip, 0, clip.duration, EXAMPLE_STEPS, rng)

    def forward(self, features: Tensor) -> Tensor:
        whitened = self._whiten(features)
        if self.settings.embedding_scale:
            scale = math.sqrt(self.pooled_width)
            correction = self.correction(whitened * scale) / scale
            whitened = whitened + self.settings.embedding_scale * correction
        return whitened.transpose(1, 2)

    def context(self, maps: Tensor, classes: Tensor | None = None) -> Tensor:
        fixed = maps.detach()
        cues = torch.cat([self_similarity(fixed, _LAGS), self.phases(fixed, classes)], dim=1)
        return self.surroundings(self.cues(cues))

    def _whiten(self, features: Tensor) -> Tensor:
        return F.normalize(features @ self.whitening, dim=-1)
