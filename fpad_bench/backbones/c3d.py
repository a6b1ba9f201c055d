"""C3D: Tran et al., "Learning Spatiotemporal Features with 3D Convolutional Networks", 2015."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fpad_bench.backbones.base import Backbone
from fpad_bench.backbones.devices import mixed_precision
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


class C3D(Backbone):
    """Up to fc6. `width` scales every layer; the weights start at random."""

    window, stride = 16, 8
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
        with mixed_precision(self.device):
            x = self.pixels(frames)
            for (_, _, pooling), layer in zip(LAYERS, self.convolutions.values(), strict=True):
                x = F.conv3d(x, layer.weight, padding=1)
                # The maximum commutes with the bias and ReLU, which then have far less to touch.
                if pooling:
                    x = F.max_pool3d(x, pooling)
                x = (x + layer.bias.to(x.dtype).view(-1, 1, 1, 1)).relu_()
        return x.float()

    def forward(self, clips: Tensor) -> Tensor:
        return self.fc6(pool_space(self.conv5b(clips)).amax(2).flatten(1)).relu()


def pool_space(conv5b: Tensor) -> Tensor:
    """The spatial half of pool5, 7 × 7 to 4 × 4: the grid that fc6 was trained on."""
    return F.max_pool3d(conv5b, (1, 2, 2), padding=(0, 1, 1))


def random_c3d(width: float) -> C3D:
    """The same random weights every time, so that its features can be extracted in parts."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        return C3D(width)
