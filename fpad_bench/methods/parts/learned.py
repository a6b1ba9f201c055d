"""Episodic training of a network over a trunk, for every learned method."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from fpad_bench.backbones.devices import decoding_threads, pick_device
from fpad_bench.common.errors import UserError
from fpad_bench.common.progress import with_progress
from fpad_bench.data.video.prefetch import mapped_ahead
from fpad_bench.methods.method import Method, Setup, State
from fpad_bench.methods.parts.batches import Batch, BatchSampler
from fpad_bench.methods.parts.checkpoint import Checkpoint
from fpad_bench.methods.parts.feature_trunk import FeatureTrunk
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.methods.parts.video_trunk import VideoTrunk
from fpad_bench.protocol.views import Clip, TrainingSet

_GRADIENT_NORM = 10.0
_WARM_UP = 0.05


class LearnedMethod(Method):
    """Fill in `build`, `losses`, `read_query`, `read_support` and `detect`."""

    inputs: ClassVar[tuple[str, ...]] = ("features", "video")

    def __init__(self, settings: Any, setup: Setup) -> None:
        super().__init__(settings, setup)
        self.device = pick_device(setup.device)
        self._initialise(seed=0)

    def build(self, trunk: Trunk) -> nn.Module:
        """The heads, without the trunk."""
        raise NotImplementedError

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        """Named losses, already weighted."""
        raise NotImplementedError

    def read_query(self, clip: Clip) -> Any:
        raise NotImplementedError

    def read_support(self, clip: Clip) -> Any:
        raise NotImplementedError

    def train(self, data: TrainingSet) -> None:
        settings = self.settings
        with self._threads(), torch.random.fork_rng(devices=[]):
            self._initialise(data.seed)
            data = self.trunk.fit(data) or data
            self.network.train()
            optimiser = self._optimiser()
            checkpoint = Checkpoint(self.setup.checkpoint, self.network, optimiser)
            steps = range(checkpoint.resume(), settings.steps)
            batches = self._batches(data, steps)
            for step, batch in zip(with_progress(steps, "Training"), batches, strict=True):
                for group in optimiser.param_groups:
                    group["lr"] = self._learning_rate(step) * group["share"]
                loss: Any = sum(self.losses(batch.to(self.device), step).values())
                if not torch.isfinite(loss):
                    raise UserError(
                        f"The loss turned {loss.item()} at step {step + 1}, so nothing was saved. "
                        "Try a lower learning_rate with --set."
                    )
                optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(self.network.parameters(), _GRADIENT_NORM, foreach=True)
                optimiser.step()
                checkpoint.save_if_due(step + 1)
            checkpoint.discard()
            self.network.eval()

    def state(self) -> State:
        return {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}

    def load_state(self, state: State) -> None:
        self.network.load_state_dict({name: torch.tensor(value) for name, value in state.items()})

    def encode_query(self, clip: Clip) -> Any:
        with self.testing():
            return self.read_query(clip)

    def encode_support(self, clip: Clip) -> Any:
        with self.testing():
            return self.read_support(clip)

    def example_cells(self, examples: Tensor) -> Tensor:
        """[ways, shots, *input] to [ways, shots, cells, pooled_width]."""
        maps = self.trunk(examples.flatten(0, 1).to(self.device))
        return self.trunk.cells(maps).unflatten(0, examples.shape[:2])

    def support_cells(self, clip: Clip) -> Tensor:
        return self.example_cells(self.trunk.read_example(clip, None)[None, None])[0, 0]

    @contextmanager
    def testing(self) -> Iterator[None]:
        with self._threads(), torch.inference_mode():
            yield

    def _initialise(self, seed: int) -> None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.trunk = self._trunk()
            self.heads: Any = self.build(self.trunk)
        self.network = nn.ModuleDict({"trunk": self.trunk, "heads": self.heads})
        self.network.to(self.device).eval()
        torch.manual_seed(seed)

    def _trunk(self) -> Trunk:
        if self.setup.backbone:
            return VideoTrunk(self.setup.backbone, self.settings)
        assert self.setup.feature_width is not None
        return FeatureTrunk(self.setup.feature_width, self.settings)

    def _batches(self, data: TrainingSet, steps: range) -> Iterator[Batch]:
        """Video is decoded ahead, while the network computes."""
        draw = BatchSampler(data, self.trunk, self.settings).__getitem__
        if self.setup.backbone:
            return mapped_ahead(draw, steps, decoding_threads(self.device))
        return map(draw, steps)

    def _optimiser(self) -> torch.optim.Optimizer:
        share = self.trunk.c3d.rate if isinstance(self.trunk, VideoTrunk) else 1
        parameters = [
            {"params": self.trunk.parameters(), "share": share},
            {"params": self.heads.parameters(), "share": 1},
        ]
        decay = self.settings.weight_decay
        if self.settings.optimiser == "sgd":
            return torch.optim.SGD(parameters, momentum=0.9, weight_decay=decay)
        return torch.optim.AdamW(parameters, weight_decay=decay, fused=True)

    def _learning_rate(self, step: int) -> float:
        if self.settings.schedule == "constant":
            return self.settings.learning_rate
        done = (step + 0.5) / self.settings.steps
        return self.settings.learning_rate * min(done / _WARM_UP, math.cos(done * math.pi / 2) ** 2)

    @contextmanager
    def _threads(self) -> Iterator[None]:
        before = torch.get_num_threads()
        torch.set_num_threads(self.trunk.threads or before)
        try:
            yield
        finally:
            torch.set_num_threads(before)
