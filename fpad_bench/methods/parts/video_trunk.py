"""The trunk over raw video: one C3D for the queries and the supports (the paper's section 3.1)."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from fpad_bench.backbones.c3d import C3D, FRAMES_PER_CELL, pool_space
from fpad_bench.backbones.catalogue import load_backbone
from fpad_bench.backbones.feeding import feed, piece_frames
from fpad_bench.common.progress import with_progress
from fpad_bench.methods.parts.batches import Batch, training_episodes
from fpad_bench.methods.parts.learned_settings import LearnedSettings
from fpad_bench.methods.parts.trunk import Buffer, Trunk
from fpad_bench.methods.parts.video_reader import VideoReader, storing_supports
from fpad_bench.methods.parts.whitening import whitening_of
from fpad_bench.protocol.views import Clip, TrainingSet

_CLIPS_FOR_WHITENING = 1000
_CHUNK_CELLS = 64
# A cell of conv5b sees 30 frames to either side of its own.
_MARGIN_CELLS = 4

# A clip, and some of its cells; or None, for the clip as a support.
_Piece = tuple[Clip, range | None]


class VideoTrunk(Trunk):
    """The maps are conv5b. Pooling `cells` over a segment completes the 1 × 4 × 4 SoI pooling."""

    spatial = True
    test_batch = 4
    whitening: Tensor | None

    def __init__(self, backbone: str, settings: LearnedSettings) -> None:
        super().__init__()
        self.settings = settings
        c3d = load_backbone(backbone)
        assert isinstance(c3d, C3D)
        self.c3d = c3d
        self.context_channels = c3d.channels
        self.pooled_width, self.embedding_width = c3d.fc6.in_features, c3d.fc6.out_features
        self.is_small, self.rate = c3d.is_small, c3d.rate
        self.threads = 1 if c3d.is_small else None
        for layer in list(c3d.convolutions.values())[: c3d.frozen]:
            layer.requires_grad_(False)
        identity = torch.eye(self.embedding_width) if settings.whitening else None
        self.register_buffer("whitening", identity)
        self._read_ahead: dict[tuple[_Piece, ...], Iterator[Tensor]] = {}

    @property
    def cell_seconds(self) -> float:
        return FRAMES_PER_CELL / self.c3d.fps

    @property
    def reader(self) -> VideoReader:
        return VideoReader(self.c3d.framing, self.cell_seconds)

    @torch.no_grad()
    def fit(self, data: TrainingSet) -> TrainingSet:
        if self.whitening is None:
            return data
        clips = [video.clip.cut(*segment) for video in data.videos for segment in video.segments]
        sample = [(clip, None) for clip in clips[:: len(clips) // _CLIPS_FOR_WHITENING + 1]]
        examples = with_progress(self._fed(sample), "Whitening", len(sample))
        cells = (self.cells(self(example[None]))[0] for example in examples)
        rows = torch.cat([self.c3d.fc6(one).relu() for one in cells])
        whitening = whitening_of(rows, self.settings).to(rows)
        # The embedding keeps its size, on which the adaptation loss depends.
        self.whitening.copy_(whitening * rows.norm() / (rows @ whitening).norm().clamp(min=1e-12))
        return data

    @contextmanager
    def batches(
        self, data: TrainingSet, steps: range, scratch: Path | None
    ) -> Iterator[Iterator[Batch]]:
        # All steps count, so that a resumed training computes as an unbroken one does.
        self.c3d.plan(self.settings.steps)
        with storing_supports(data, scratch) as stored:
            episodes = training_episodes(stored, self.reader, self.settings)
            with closing(feed(episodes.__getitem__, steps, self.device)) as batches:
                yield batches
        self.c3d.plan(0)

    def read_example(self, clip: Clip, rng: np.random.Generator | None) -> Tensor:
        if rng is None and (ahead := self._read_ahead.pop(((clip, None),), None)):
            return next(ahead)
        return self.reader.read_example(clip, rng)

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
        spans = (range(one.first, one.first + cells) for one in buffers)
        maps = _stretches(self._chunks(clip, cells), spans, dim=2)
        for at in range(0, len(buffers), self.test_batch):
            yield buffers[at : at + self.test_batch], torch.cat([*islice(maps, self.test_batch)])

    def queries_ahead(self, clips: Sequence[Clip], cells: int) -> Iterator[Clip]:
        full_chunks = sum(max(self.length(clip) // _CHUNK_CELLS - 1, 0) for clip in clips)
        self.c3d.plan(full_chunks, (1, (_CHUNK_CELLS + 2 * _MARGIN_CELLS) * FRAMES_PER_CELL))
        return self._ahead([self._pieces(clip, cells) for clip in clips])

    def supports_ahead(self, clips: Sequence[Clip]) -> Iterator[Clip]:
        return self._ahead([((clip, None),) for clip in clips])

    def _ahead(self, by_clip: list[tuple[_Piece, ...]]) -> Iterator[Clip]:
        fed = self._fed([piece for pieces in by_clip for piece in pieces])
        for pieces in by_clip:
            own = islice(fed, len(pieces))
            self._read_ahead[pieces] = own
            try:
                yield pieces[0][0]
            finally:
                self._read_ahead.pop(pieces, None)
            deque(own, maxlen=0)  # Skips what the method did not read.

    def _pieces(self, clip: Clip, cells: int) -> tuple[_Piece, ...]:
        every = range(max(self.length(clip), cells))
        size = math.ceil(piece_frames(self.c3d.framing.shape) / FRAMES_PER_CELL)
        return tuple((clip, every[first : first + size]) for first in every[::size])

    def _fed(self, pieces: Sequence[_Piece]) -> Iterator[Tensor]:
        device = self.device
        for frames in feed(partial(_read_piece, self.reader), pieces, device):
            yield frames.to(device, non_blocking=device.type == "cuda")

    def _chunks(self, clip: Clip, cells: int) -> Iterator[Tensor]:
        """The clip's map in parts, which join up as if they were computed as one."""
        pieces, length = self._pieces(clip, cells), max(self.length(clip), cells)
        fed = self._read_ahead.pop(pieces, None) or self._fed(pieces)
        by_cell = (frames.unflatten(0, (-1, FRAMES_PER_CELL)) for frames in fed)
        firsts = range(0, length, _CHUNK_CELLS)
        spans = [
            range(max(first - _MARGIN_CELLS, 0), min(first + _CHUNK_CELLS + _MARGIN_CELLS, length))
            for first in firsts
        ]
        for first, span, frames in zip(firsts, spans, _stretches(by_cell, spans), strict=True):
            margin = first - span.start
            yield self(frames.flatten(0, 1)[None])[:, :, margin : margin + _CHUNK_CELLS]


def _read_piece(reader: VideoReader, piece: _Piece) -> Tensor:
    clip, cells = piece
    if cells is None:
        return reader.read_example(clip, None).contiguous()
    start, end = cells.start * reader.cell_seconds, cells.stop * reader.cell_seconds
    return reader.read(clip, start, end, len(cells), None).contiguous()


def _stretches(parts: Iterator[Tensor], spans: Iterable[range], dim: int = 0) -> Iterator[Tensor]:
    """Rising, overlapping `spans` of `parts` joined along `dim`, holding no more than they need."""
    held, held_from = next(parts), 0
    for span in spans:
        passed = span.start - held_from
        held, held_from = held.narrow(dim, passed, held.shape[dim] - passed), span.start
        while held.shape[dim] < len(span):
            held = torch.cat([held, next(parts)], dim)
        yield held.narrow(dim, 0, len(span))
