"""C3D: Tran et al., "Learning Spatiotemporal Features with 3D Convolutional Networks", 2015."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fpad_bench.backbones.base import Backbone
from fpad_bench.backbones.devices import fast_dtype, seeded
from fpad_bench.common.progress import note
from fpad_bench.data.video.frames import Framing

# Name, channels at full width, and the pooling that follows.
LAYERS = (
    ("conv1", 64, (1, 2, 2)),
    ("conv2", 128, (2, 2, 2)),
    ("conv3a", 256, None),
    ("conv3b", 256, (2, 2, 2)),
    ("conv4a", 512, None),
    ("conv4b", 512, (2, 2, 2)),
    ("conv5a", 512, None),
    ("conv5b", 512, None),
)
FRAMES_PER_CELL = 8
SPORTS1M_FRAMING = Framing(128, 171, 112)
_SMALL_SIDE = 32
_STACKED_CHANNELS = 16
# The frames after which compiling has paid. On an H100 it took up to 24 s, and saved 5 ms in
# training and 0.9 ms in inference for every 512 frames.
_TRAINING_FRAMES, _INFERENCE_FRAMES = 3e6, 15e6


class C3D(Backbone):
    """Up to fc6. `width` scales every layer; the weights start at random."""

    window, stride = 16, 8
    _calls, _can_compile = 0, True
    _shape: tuple[int, int] | None = None
    mean: Tensor
    deviation: Tensor

    def __init__(
        self, width: float = 1.0, framing: Framing = SPORTS1M_FRAMING, fps: float = 25
    ) -> None:
        super().__init__()
        self.width, self.framing, self.fps = width, framing, fps
        self.name, self.pretrained_on = "random C3D", []
        self.register_buffer("mean", torch.tensor([102.0, 98.0, 90.0]))
        self.register_buffer("deviation", torch.tensor(64.0))
        self.channels = 3
        self.convolutions: Any = nn.ModuleDict()
        for name, full, _ in LAYERS:
            outputs = max(1, round(full * width))
            self.convolutions[name] = nn.Conv3d(self.channels, outputs, 3, padding=1)
            self.channels = outputs
        self.places = (framing.side // 32 + 1) ** 2
        self.fc6 = nn.Linear(self.channels * self.places, max(1, round(4096 * width)))
        for layer in self.modules():
            if isinstance(layer, nn.Conv3d | nn.Linear) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)
        self.convolutions.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def pixels(self, frames: Tensor) -> Tensor:
        """Frames are stored channels-last already, which is the order that convolves fastest."""
        return ((frames.to(self.device) - self.mean) / self.deviation).permute(0, 4, 1, 2, 3)

    def conv5b(self, frames: Tensor) -> Tensor:
        """From bytes, clip × time × row × column × RGB, to clip × channel × time/8 × 7 × 7."""
        if self.device.type != "cuda":
            return self._plain(frames)
        frames, dtype = frames.to(self.device, non_blocking=True), fast_dtype(self.device)
        if self._repays_compiling(frames):
            from torch._dynamo.exc import TorchDynamoException

            try:
                return compiled_convolutions()(self, frames, dtype)
            except TorchDynamoException as error:
                note(f"C3D runs without torch.compile, which failed: {str(error).splitlines()[0]}")
                self._can_compile = False
        return gpu_convolutions(self, frames, dtype)

    def forward(self, clips: Tensor) -> Tensor:
        return self.fc6(pool_space(self.conv5b(clips)).amax(2).flatten(1)).relu()

    def plan(self, calls: int, shape: tuple[int, int] | None = None) -> None:
        self._calls, self._shape = calls, shape

    @property
    def is_small(self) -> bool:
        return self.framing.side <= _SMALL_SIDE

    def _plain(self, frames: Tensor) -> Tensor:
        x = self.pixels(frames)
        for (_, _, pooling), layer in zip(LAYERS, self.convolutions.values(), strict=True):
            x = F.conv3d(x, layer.weight, padding=1)
            # The maximum commutes with the bias and ReLU, which then have far less to touch.
            if pooling:
                x = F.max_pool3d(x, pooling)
            x = (x + layer.bias.view(-1, 1, 1, 1)).relu_()
        return x

    def _repays_compiling(self, frames: Tensor) -> bool:
        if not self._can_compile or self._shape not in (None, frames.shape[:2]):
            return False
        work = self._calls * frames.numel() / (3 * SPORTS1M_FRAMING.side**2) * self.width
        return work >= (_TRAINING_FRAMES if torch.is_grad_enabled() else _INFERENCE_FRAMES)


def gpu_convolutions(model: C3D, frames: Tensor, dtype: torch.dtype) -> Tensor:
    """`conv5b`, arranged for tensor cores. `x` is always clip × time × row × column × channel."""
    x = ((frames - model.mean) / model.deviation).to(dtype)
    for (name, _, pooling), layer in zip(LAYERS, model.convolutions.values(), strict=True):
        weight = layer.weight.to(dtype)
        if name == "conv1":
            x = _over_stacked_frames(x, weight)
        else:
            x = F.conv3d(x.movedim(-1, 1), weight, padding=1).movedim(1, -1)
        if pooling:
            x = _halved(x, in_time=pooling[0] == 2)
        x = (x + layer.bias.to(dtype)).relu_()
    return x.movedim(-1, 1).float()


@cache
def compiled_convolutions() -> Callable[[C3D, Tensor, torch.dtype], Tensor]:
    return torch.compile(gpu_convolutions, dynamic=False)


def _over_stacked_frames(x: Tensor, weight: Tensor) -> Tensor:
    """Three channels leave tensor cores idle, so conv1 is 2-D, over three frames as channels."""
    padded, spare = F.pad(x, (0, 0, 0, 0, 0, 0, 1, 1)), _STACKED_CHANNELS - 9
    neighbours = [padded[:, :-2], x, padded[:, 2:], x.new_zeros(*x.shape[:-1], spare)]
    stacked = torch.cat(neighbours, -1).flatten(0, 1)
    kernel = F.pad(weight.permute(0, 3, 4, 2, 1).flatten(3), (0, spare)).contiguous()
    maps = F.conv2d(stacked.movedim(-1, 1), kernel.movedim(-1, 1), padding=1)
    return maps.movedim(1, -1).unflatten(0, x.shape[:2])


def _halved(x: Tensor, in_time: bool) -> Tensor:
    """Not `max_pool3d`, which is slower on a GPU, and whose gradient there does not repeat."""
    clips, step = len(x), 2 if in_time else 1
    time, rows, columns = x.shape[1] // step, x.shape[2] // 2, x.shape[3] // 2
    if not (x.requires_grad or torch.compiler.is_compiling()):
        whole = x[:, : time * step, : rows * 2, : columns * 2]
        return whole.reshape(clips, time, step, rows, 2, columns, 2, -1).amax((2, 4, 6))
    pooled = F.max_pool2d(x.flatten(0, 1).movedim(-1, 1), 2)
    x = pooled.movedim(1, -1).unflatten(0, (clips, -1))
    return torch.maximum(*x[:, : time * 2].unflatten(1, (time, 2)).unbind(2)) if in_time else x


def pool_space(conv5b: Tensor) -> Tensor:
    """The spatial half of pool5, 7 × 7 to 4 × 4: the grid that fc6 was trained on."""
    pooled = F.max_pool2d(conv5b.transpose(1, 2).flatten(0, 1), 2, padding=1)
    return pooled.unflatten(0, (len(conv5b), -1)).transpose(1, 2)


def random_c3d(width: float) -> C3D:
    """The same random weights every time, so that its features can be extracted in parts."""
    with seeded(0):
        return C3D(width)
