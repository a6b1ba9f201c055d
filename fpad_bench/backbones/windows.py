"""A video's features, one row for each window of frames, in bounded memory."""

import itertools
import math
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from fpad_bench.backbones.base import Backbone
from fpad_bench.data.records import Grid
from fpad_bench.data.video.frames import Frames, stream_frames
from fpad_bench.data.video.prefetch import prefetched

_CPU_BATCH_PIXELS, _GPU_BATCH_PIXELS = 32 * 112**2, 512 * 112**2
# Many threads may decode, but one batch at a time keeps the device's memory bounded.
_ON_DEVICE = threading.Lock()


def grid_of(backbone: Backbone) -> Grid:
    return Grid(backbone.stride / backbone.fps, backbone.window / backbone.fps)


def row_count(backbone: Backbone, duration: float) -> int:
    stride, window = grid_of(backbone)
    return 1 + max(0, math.ceil((duration - window) / stride - 1e-6))


def block_count(backbone: Backbone, duration: float) -> int:
    return math.ceil(row_count(backbone, duration) / _block_rows(backbone))


def window_features(backbone: Backbone, path: Path, duration: float) -> Iterator[NDArray]:
    """Blocks of rows. The video's last frame fills up its last window."""
    window, stride, rows = backbone.window, backbone.stride, row_count(backbone, duration)
    # A frame stands for the middle of its tick, so that a row is centred where its grid says.
    times = ((tick + 0.5) / backbone.fps for tick in range((rows - 1) * stride + window))
    for block in prefetched(
        _blocks(stream_frames(path, times, backbone.framing, backbone.resample), backbone)
    ):
        with _ON_DEVICE, torch.inference_mode():
            # Windows overlap, so they are cut after the frames have reached the device.
            frames = torch.from_numpy(block).to(backbone.device)
            features = backbone(frames.unfold(0, window, stride).movedim(-1, 1).contiguous())
        yield features.cpu().numpy()


def _block_rows(backbone: Backbone) -> int:
    pixels = _CPU_BATCH_PIXELS if backbone.device.type == "cpu" else _GPU_BATCH_PIXELS
    return max(1, pixels // (backbone.window * math.prod(backbone.framing.shape)))


def _blocks(frames: Iterable[Frames], backbone: Backbone) -> Iterator[Frames]:
    """Runs of frames that hold a batch of windows each; the last may hold fewer."""
    frames, windows = iter(frames), _block_rows(backbone)
    block = list(itertools.islice(frames, (windows - 1) * backbone.stride + backbone.window))
    while len(block) >= backbone.window:
        yield np.stack(block)
        step = windows * backbone.stride
        block = [*block, *itertools.islice(frames, step)][step:]
