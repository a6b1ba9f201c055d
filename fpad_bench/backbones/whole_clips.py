"""One vector for each short clip or picture, at a cost that does not grow with a clip's length."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from fpad_bench.backbones.base import Backbone
from fpad_bench.backbones.devices import fast_dtype
from fpad_bench.backbones.feeding import feed
from fpad_bench.backbones.windows import window_features
from fpad_bench.common.errors import UserError
from fpad_bench.data.video.frames import read_frames, video_duration
from fpad_bench.data.video.framing import Framer, Frames, Framing

#: How many frames of a clip an image model sees. A video model sees one window.
FRAMES_OF_A_CLIP = 4


def precision_of(backbone: Backbone) -> torch.dtype:
    """bfloat16 on a CPU too, if it has instructions for it: they are several times as fast."""
    if backbone.device.type != "cpu":
        return fast_dtype(backbone.device)
    has_it = not backbone.is_small and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if has_it else torch.float32


def whole_features(
    backbone: Backbone, files: Sequence[Path], are_pictures: bool
) -> Iterator[NDArray[np.float32]]:
    """A vector for each file, in order. A clip's frames are spread evenly over it."""
    network = _AtItsPrecision(backbone, are_pictures)
    windows = 1 if are_pictures or backbone.window > 1 else FRAMES_OF_A_CLIP
    reader = _picture if are_pictures else partial(_spread_frames, windows * network.window)
    read = partial(reader, backbone.framing, backbone.resample)
    parts = (
        (number, torch.from_numpy(frames.copy()).unflatten(0, (windows, -1)))
        for number, frames in enumerate(feed(read, files, backbone.device))
    )
    for blocks in window_features(network, parts, windows * len(files), backbone.name):
        yield np.concatenate(list(blocks)).mean(axis=0)


class _AtItsPrecision(Backbone):
    def __init__(self, backbone: Backbone, takes_stills: bool) -> None:
        super().__init__()
        self.backbone, self.takes_stills = backbone, takes_stills
        self.framing, self.window = backbone.framing, 1 if takes_stills else backbone.window

    def forward(self, clips: Tensor) -> Tensor:
        embed = self.backbone.embed_stills if self.takes_stills else self.backbone
        with torch.autocast("cpu", enabled=precision_of(self.backbone) == torch.bfloat16):
            return embed(clips).float()


def _spread_frames(count: int, framing: Framing, resample: int | None, path: Path) -> Frames:
    times = (np.arange(count) + 0.5) / count * video_duration(path)
    return read_frames(path, times, framing, resample)


def _picture(framing: Framing, resample: int | None, path: Path) -> Frames:
    try:
        with Image.open(path) as stored:
            if stored.mode.startswith(("I", "F")):  # Pillow would clip these to white.
                raise UserError(f"{path}: has over 8 bits a pixel. Save it with 8.")
            frame = av.VideoFrame.from_image(ImageOps.exif_transpose(stored).convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"{path}: damaged, or not a picture. Replace or remove it.") from error
    return Framer(path, frame, 1, framing, resample)(frame)[None]
