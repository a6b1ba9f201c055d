"""What stands under the learned methods' heads: features here, C3D on raw video."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from fpad_bench.protocol.views import Clip, TrainingSet

EXAMPLE_STEPS = 16


class Buffer(NamedTuple):
    """A stretch of a long clip, in cells. Results count between `own_from` and `own_to`."""

    first: int
    own_from: float
    own_to: float


class Reader(Protocol):
    """Turns a clip into one input of a trunk, on the CPU. An `rng` asks for augmentation."""

    @property
    def cell_seconds(self) -> float: ...

    def read(
        self, clip: Clip, start: float, end: float, cells: int, rng: np.random.Generator | None
    ) -> Tensor: ...

    def read_example(self, clip: Clip, rng: np.random.Generator | None) -> Tensor: ...


class Trunk(nn.Module):
    """Encodes queries and supports alike into maps of [batch, channels, cells, *space]."""

    spatial: bool
    context_channels: int
    pooled_width: int
    embedding_width: int
    #: How many buffers or examples go through at once when testing.
    test_batch: int
    #: Sums depend on the thread count, so a trunk that gains little from threads fixes it.
    threads: int | None = None
    #: Whether a GPU would be no quicker.
    is_small = True
    #: Its learning rate, as a share of the heads'.
    rate = 1.0

    @property
    def cell_seconds(self) -> float:
        raise NotImplementedError

    @property
    def reader(self) -> Reader:
        """What reads this trunk's inputs, here or in a worker process."""
        raise NotImplementedError

    def fit(self, data: TrainingSet) -> TrainingSet:
        """Take statistics from the base data, and give it back in the form to train on."""
        return data

    def batches(
        self, data: TrainingSet, steps: range, scratch: Path | None
    ) -> AbstractContextManager[Iterator[Any]]:
        """A `Batch` for each of these steps. The folder `scratch` may hold files meanwhile."""
        raise NotImplementedError

    def queries_ahead(self, clips: Sequence[Clip], cells: int) -> Iterator[Clip]:
        """The same clips. While one goes through `encoded_buffers`, the next ones may be read."""
        return iter(clips)

    def supports_ahead(self, clips: Sequence[Clip]) -> Iterator[Clip]:
        """The same, for `read_example`."""
        return iter(clips)

    def read(
        self, clip: Clip, start: float, end: float, cells: int, rng: np.random.Generator | None
    ) -> Tensor:
        """The input that gives `cells` cells from `start` to `end`, which may lie past the clip."""
        return self.reader.read(clip, start, end, cells, rng)

    def read_example(self, clip: Clip, rng: np.random.Generator | None) -> Tensor:
        """EXAMPLE_STEPS steps, spread evenly over the clip whatever its length."""
        return self.reader.read_example(clip, rng)

    def context(
        self, maps: Tensor, classes: Tensor | None = None, lengths: Tensor | None = None
    ) -> Tensor:
        """The map that locates activities, if that is not the one that tells them apart.

        In training, `classes` has the base class that each buffer was drawn for. `lengths` has the
        cells of each buffer that hold video; padding follows.
        """
        return maps

    def cells(self, maps: Tensor) -> Tensor:
        """[batch, cells, pooled_width], with any space pooled and flattened."""
        return maps.transpose(1, 2)

    def embed(self, pooled: Tensor) -> Tensor:
        """[..., pooled_width] to the [..., embedding_width] in which similarity is measured."""
        return pooled

    def length(self, clip: Clip) -> int:
        """How many cells cover the clip."""
        return max(int(np.ceil(clip.duration / self.cell_seconds - 1e-6)), 1)

    def layout(self, clip: Clip, cells: int) -> list[Buffer]:
        """Half-overlapping buffers that cover the clip."""
        last = max(self.length(clip) - cells, 0)
        firsts = [*range(0, last, max(cells // 2, 1)), last]
        seams = [-np.inf, *((np.add(firsts[:-1], firsts[1:]) + cells) / 2), np.inf]
        return [Buffer(*values) for values in zip(firsts, seams, seams[1:], strict=False)]

    def encoded_buffers(self, clip: Clip, cells: int) -> Iterator[tuple[list[Buffer], Tensor]]:
        """Batches of the clip's buffers, and their maps."""
        every = self.layout(clip, cells)
        for at in range(0, len(every), self.test_batch):
            batch = every[at : at + self.test_batch]
            spans = (np.array([one.first, one.first + cells]) * self.cell_seconds for one in batch)
            inputs = torch.stack([self.read(clip, start, end, cells, None) for start, end in spans])
            yield batch, self(inputs.to(self.device))

    def timeline(self, clip: Clip, cells: int) -> Tensor:
        """[cells of the whole clip, pooled_width], stitched from the middles of its buffers."""
        parts = []
        for batch, maps in self.encoded_buffers(clip, cells):
            for buffer, values in zip(batch, self.cells(maps), strict=True):
                at = buffer.first + torch.arange(cells)
                parts.append(values[(at >= buffer.own_from) & (at < buffer.own_to)])
        return torch.cat(parts)[: self.length(clip)]

    @property
    def device(self) -> torch.device:
        return next(chain(self.parameters(), self.buffers())).device
