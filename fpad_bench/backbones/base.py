"""What every backbone offers."""

import hashlib

import torch
from torch import Tensor, nn

from fpad_bench.data.video.frames import Framing
from fpad_bench.overlap.vocabularies import Vocabulary


class Backbone(nn.Module):
    """Turns clips of `window` frames, taken at `fps`, into one vector each."""

    name: str
    framing: Framing
    #: The Pillow filter that scales frames. Without one the decoder does, which is quicker.
    resample: int | None = None
    window: int
    stride: int
    fps: float
    #: How many of the first layers end-to-end training leaves as they are.
    frozen: int = 0
    #: The share of the heads' learning rate at which it trains the others.
    rate: float = 1
    pretrained_on: list[str | Vocabulary]
    #: The model that embeds sentences in the space of the features, if there is one.
    text_encoder: str | None = None

    def forward(self, clips: Tensor) -> Tensor:
        """From bytes, clip × time × row × column × RGB, to clip × feature."""
        raise NotImplementedError

    def embed_stills(self, pictures: Tensor) -> Tensor:
        """As `forward`, for clips of one frame, which is shown for the whole window."""
        return self(pictures.expand(-1, self.window, -1, -1, -1))

    def plan(self, calls: int, shape: tuple[int, int] | None = None) -> None:
        """Announce `calls` calls with `shape` (clips, frames), or else with each shape."""

    @property
    def is_small(self) -> bool:
        """Whether it gains nothing from a GPU or from more threads."""
        return False

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def digest(self) -> str:
        """A hash of the weights, whatever file they came from."""
        content = hashlib.sha256()
        for tensor in self.state_dict().values():
            content.update(tensor.cpu().contiguous().numpy().data)
        return content.hexdigest()
