"""The trunk over raw video: one C3D for the queries and the supports (the paper's section 3.1)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from fpad_bench.backbones.c3d import C3D, FRAMES_PER_CELL, pool_space
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.devices import decoding_threads
from fpad_bench.common.progress import with_progress
from fpad_bench.data.video.prefetch import mapped_ahead
from fpad_bench.methods.parts.learned_settings import LearnedSettings
from fpad_bench.methods.parts.trunk import EXAMPLE_STEPS, Buffer, Trunk
from fpad_bench.methods.parts.whitening import whitening_of
from fpad_bench.protocol.views import Clip, TrainingSet

_TOO_SMALL_FOR_THREADS = 32
_CLIPS_FOR_WHITENING = 1000
_CHUNK_CELLS = 64
# A cell of conv5b sees 30 frames to either side of its own.
_MARGIN_CELLS = 4


class VideoTrunk(Trunk):
    """The maps are conv5b. Pooling `cells` over a segment completes the 1 × 4 × 4 SoI pooling."""

    spatial = True
    whitening: Tensor | None

    def __init__(self, backbone: str, settings: LearnedSettings) -> None:
        super().__init__()
        self.settings = settings
        c3d = load_backbone(backbone)
        assert isinstance(c3d, C3D)
        self.c3d = c3d
        self.context_channels = c3d.channels
        self.pooled_width, self.embedding_width = c3d.fc6.in_features, c3d.fc6.out_features
        self.threads = 1 if c3d.framing.side <= _TOO_SMALL_FOR_THREADS else None
        for layer in list(c3d.convolutions.values())[: c3d.frozen]:
            layer.requires_grad_(False)
        identity = torch.eye(self.embedding_width) if settings.whitening else None
        self.register_buffer("whitening", identity)

    @property
    def cell_seconds(self) -> float:
        return FRAMES_PER_CELL / self.c3d.fps

    @torch.no_grad()
    def fit(self, data: TrainingSet) -> None:
        if self.whitening is None:
            return
        clips = [video.clip.cut(*segment) for video in data.videos for segment in video.segments]
        sample = with_progress(clips[:: len(clips) // _CLIPS_FOR_WHITENING + 1], "Whitening")
        cells = (self.cells(self(self.read_example(clip, None)[None]))[0] for clip in sample)
        rows = torch.cat([self.c3d.fc6(one).relu() for one in cells])
        whitening = whitening_of(rows, self.settings).float()
        # The embedding keeps its size, on which the adaptation loss depends.
        self.whitening.copy_(whitening * rows.norm() / (rows @ whitening).norm().clamp(min=1e-12))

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
        fc6 = self.c3d.fc6(pooled).relu()
        return fc6 if self.whitening is None else fc6 @ self.whitening

    def encoded_buffers(self, clip: Clip, cells: int) -> Iterator[tuple[list[Buffer], Tensor]]:
        """Half-overlapping buffers, cut from one pass of C3D over the clip."""
        buffers = self.layout(clip, cells)
        chunks = self._chunks(clip, buffers[-1].first + cells)
        held, held_from = next(chunks), 0
        for buffer in buffers:
            held, held_from = held[:, :, buffer.first - held_from :], buffer.first
            while held.shape[2] < cells:
                held = torch.cat([held, next(chunks)], dim=2)
            yield [buffer], held[:, :, :cells]

    def _chunks(self, clip: Clip, length: int) -> Iterator[Tensor]:
        """The map of `length` cells in parts, which join up as if they were computed as one."""

        def decode(first: int) -> tuple[Tensor, int]:
            low = max(first - _MARGIN_CELLS, 0)
            high = min(first + _CHUNK_CELLS + _MARGIN_CELLS, length)
            seconds = low * self.cell_seconds, high * self.cell_seconds
            return self.read(clip, *seconds, high - low, None), first - low

        firsts = range(0, length, _CHUNK_CELLS)
        for frames, margin in mapped_ahead(decode, firsts, decoding_threads(self.device)):
            yield self(frames[None])[:, :, margin : margin + _CHUNK_CELLS]
