"""Videos' features, one row for each window of frames, in bounded memory."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from fpad_bench.backbones.base import Backbone
from fpad_bench.backbones.devices import Download, repeatable
from fpad_bench.backbones.feeding import feed, piece_frames
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import with_progress
from fpad_bench.data.records import Grid
from fpad_bench.data.video.frames import Framing, read_frames

_CPU_BATCH_PIXELS, _GPU_BATCH_PIXELS = 32 * 112**2, 512 * 112**2
# Enough work queued on a GPU to last while a file is written.
_BATCHES_UNDER_WAY = 8

# A video's number, with some of its windows or the reason why it has no more.
_Part = tuple[int, Tensor | str]


class _Piece(NamedTuple):
    """Some `ticks` of a video's clock."""

    path: Path
    ticks: range
    fps: float
    framing: Framing
    resample: int | None

    def read(self) -> Tensor | str:
        # A frame stands for the middle of its tick, so that a row is centred where its grid says.
        times = (np.array(self.ticks) + 0.5) / self.fps
        try:
            return torch.from_numpy(read_frames(self.path, times, self.framing, self.resample))
        except UserError as error:
            return str(error)


def grid_of(backbone: Backbone) -> Grid:
    return Grid(backbone.stride / backbone.fps, backbone.window / backbone.fps)


def row_count(backbone: Backbone, duration: float) -> int:
    stride, window = grid_of(backbone)
    return 1 + max(0, math.ceil((duration - window) / stride - 1e-6))


def video_features(
    backbone: Backbone, videos: Sequence[tuple[Path, int]]
) -> Iterator[Iterator[NDArray]]:
    """For each video and its number of rows, blocks of those rows, to be read in order.

    A damaged video's blocks end in a UserError. The last frame fills up the last window.
    """
    count = sum(rows for _, rows in videos)
    return window_features(backbone, _windows(backbone, videos), count, "Extracting")


def window_features(
    backbone: Backbone, parts: Iterable[_Part], windows: int, what: str
) -> Iterator[Iterator[NDArray]]:
    """As `video_features`, from `parts` that hold this many `windows` in all."""
    pixels = _CPU_BATCH_PIXELS if backbone.device.type == "cpu" else _GPU_BATCH_PIXELS
    size = max(1, pixels // (backbone.window * math.prod(backbone.framing.shape)))
    count = math.ceil(windows / size)
    backbone.plan(count, (size, backbone.window))
    batches = with_progress(_batches(parts, size), what, count)
    for _, own in groupby(_rows(backbone, batches, size), itemgetter(0)):
        yield (_or_fail(rows) for _, rows in own)


def one_row(backbone: Backbone, path: Path, row: int) -> NDArray:
    ticks = range(row * backbone.stride, row * backbone.stride + backbone.window)
    frames = _or_fail(_piece(backbone, path, ticks).read())
    with torch.inference_mode():
        return backbone(torch.from_numpy(frames)[None])[0].cpu().numpy()


def _piece(backbone: Backbone, path: Path, ticks: range) -> _Piece:
    return _Piece(path, ticks, backbone.fps, backbone.framing, backbone.resample)


def _or_fail(content: Tensor | str) -> NDArray:
    if isinstance(content, str):
        raise UserError(content)
    return content.numpy()


def _windows(backbone: Backbone, videos: Sequence[tuple[Path, int]]) -> Iterator[_Part]:
    """Windows overlap, so they are cut only after the frames have reached the device."""
    window, stride = backbone.window, backbone.stride
    length = max(piece_frames(backbone.framing.shape), window)
    numbers, pieces = [], []
    for number, (path, rows) in enumerate(videos):
        ticks = range((rows - 1) * stride + window)
        for first in ticks[::length]:
            numbers.append(number)
            pieces.append(_piece(backbone, path, ticks[first : first + length]))
    fed = zip(numbers, feed(_Piece.read, pieces, backbone.device), strict=True)
    for number, own in groupby(fed, itemgetter(0)):
        left = None
        for _, frames in own:
            if isinstance(frames, str):
                yield number, frames
                break
            frames = frames.to(backbone.device, non_blocking=backbone.device.type == "cuda")
            frames = frames if left is None else torch.cat([left, frames])
            windows = frames.unfold(0, window, stride).movedim(-1, 1)
            left = frames[len(windows) * stride :]
            yield number, windows


def _batches(parts: Iterable[_Part], size: int) -> Iterator[list[_Part]]:
    """`size` windows at a time, whichever videos they come from."""
    batch: list[_Part] = []
    room = size
    for number, windows in parts:
        if isinstance(windows, str):
            batch.append((number, windows))
            continue
        while len(windows):
            taken, windows = windows[:room], windows[room:]
            batch.append((number, taken))
            room -= len(taken)
            if not room:
                yield batch
                batch, room = [], size
    if batch:
        yield batch


def _rows(backbone: Backbone, batches: Iterable[list[_Part]], size: int) -> Iterator[_Part]:
    """The last batch is padded: sums depend on a batch's size, and a row must not."""
    shape = (size, backbone.window, *backbone.framing.shape, 3)
    under_way: deque[tuple[list[tuple[int, slice | str]], Download]] = deque()

    def finished() -> Iterator[_Part]:
        places, rows = under_way.popleft()
        for number, place in places:
            yield number, place if isinstance(place, str) else rows.result()[place]

    for batch in batches:
        with torch.inference_mode(), repeatable(backbone.device):
            clips = torch.zeros(shape, dtype=torch.uint8, device=backbone.device)
            places: list[tuple[int, slice | str]] = []
            filled = 0
            for number, windows in batch:
                if isinstance(windows, str):
                    places.append((number, windows))
                    continue
                place = slice(filled, filled + len(windows))
                clips[place], filled = windows, place.stop
                places.append((number, place))
            under_way.append((places, Download(backbone(clips))))
        if len(under_way) > _BATCHES_UNDER_WAY:
            yield from finished()
    while under_way:
        yield from finished()
