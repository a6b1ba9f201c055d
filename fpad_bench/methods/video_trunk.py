"""The trunk over raw video: one C3D for the queries and the supports (the paper's section 3.1)."""

import numpy as np
import torch
from torch import Tensor

from fpad_bench.backbones.c3d import C3D, FRAMES_PER_CELL, pool_space
from fpad_bench.methods.trunk import EXAMPLE_STEPS, Trunk
from fpad_bench.protocol.views import Clip

_TEST_BATCH_PIXELS = 8 * 32**2


class VideoTrunk(Trunk):
    """The maps are conv5b. Pooling `cells` over a segment completes the 1 × 4 × 4 SoI pooling."""

    spatial = True

    def __init__(self, c3d: C3D, frozen_layers: int) -> None:
        super().__init__()
        self.c3d = c3d
        self.context_channels = c3d.channels
        self.pooled_width, self.embedding_width = c3d.fc6.in_features, c3d.fc6.out_features
        self.test_batch = max(_TEST_BATCH_PIXELS // c3d.framing.side**2, 1)
        for layer in list(c3d.convolutions.values())[:frozen_layers]:
            layer.requires_grad_(False)

    @property
    def cell_seconds(self) -> float:
        return FRAMES_PER_CELL / self.c3d.fps

    def read(
        self, clip: Clip, start: float, end: float, cells: int, rng: np.random.Generator | None
    ) -> Tensor:
        count = cells * FRAMES_PER_CELL
        height, width, side = self.c3d.framing
        times = start + (np.arange(count) + 0.5) * (end - start) / count
        spare = np.array([height, width]) - side
        top, left = spare // 2 if rng is None else rng.integers(spare + 1)
        frames = clip.frames_at(times, (height, width))
        return torch.from_numpy(frames[:, top : top + side, left : left + side])

    def read_example(self, clip: Clip, rng: np.random.Generator | None) -> Tensor:
        return self.read(clip, 0, clip.duration, EXAMPLE_STEPS // FRAMES_PER_CELL, rng)

    def forward(self, frames: Tensor) -> Tensor:
        return self.c3d.conv5b(frames)

    def cells(self, maps: Tensor) -> Tensor:
        return pool_space(maps).transpose(1, 2).flatten(2)

    def embed(self, pooled: Tensor) -> Tensor:
        return self.c3d.fc6(pooled).relu()
