"""Episodic training of a network over a trunk, for every learned method."""

import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from fpad_bench.backbones.devices import pick_device, repeatable, seeded
from fpad_bench.common.progress import with_progress
from fpad_bench.methods.method import Method, Setup, State
from fpad_bench.methods.parts.batches import Batch
from fpad_bench.methods.parts.checkpoint import Checkpoint
from fpad_bench.methods.parts.feature_trunk import FeatureTrunk, WhitenedTrunk
from fpad_bench.methods.parts.training_log import TrainingLog
from fpad_bench.methods.parts.trunk import Trunk
from fpad_bench.methods.parts.video_trunk import VideoTrunk
from fpad_bench.protocol.views import Clip, TrainingSet

_GRADIENT_NORM = 10.0
_WARM_UP = 0.05


class LearnedMethod(Method):
    """Fill in `build`, `losses`, `read_query`, `read_support` and `detect`."""

    inputs: ClassVar[tuple[str, ...]] = ("features", "video")
    #: The trunk on precomputed features. On raw video, it is always C3D.
    feature_trunk: ClassVar[type[WhitenedTrunk]] = FeatureTrunk

    def __init__(self, settings: Any, setup: Setup) -> None:
        super().__init__(settings, setup)
        self._initialise(seed=0)

    def build(self, trunk: Trunk) -> nn.Module:
        """The heads, without the trunk."""
        raise NotImplementedError

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        """Named losses, already weighted."""
        raise NotImplementedError

    def after_training(self, data: TrainingSet) -> None:
        """Fit whatever needs the trained network. `data` is as the trunk's `fit` gave it back."""

    def read_query(self, clip: Clip) -> Any:
        raise NotImplementedError

    def read_support(self, clip: Clip) -> Any:
        raise NotImplementedError

    def train(self, data: TrainingSet) -> None:
        with self._computing(), seeded(data.seed, self.device), ExitStack() as stack:
            self._initialise(data.seed)
            data = self.trunk.fit(data)
            self.network.train()
            optimiser, log = self._optimiser(), TrainingLog(self.log, self.settings.steps)
            checkpoint = Checkpoint(self.setup.checkpoint, self.network, optimiser, log)
            steps = range(checkpoint.resume(), self.settings.steps)
            # This also names a loss that was not finite as the cause of a later error.
            stack.callback(log.flush)
            batches = stack.enter_context(self._batches(data, steps))
            for step, batch in zip(with_progress(steps, "Training"), batches, strict=True):
                rate = self._learning_rate(step)
                for group in optimiser.param_groups:
                    group["lr"] = rate * group["share"]
                losses = self.losses(batch.to(self.device), step)
                log.add(step, rate, losses)
                optimiser.zero_grad()
                total: Any = sum(losses.values())
                total.backward()
                nn.utils.clip_grad_norm_(self.network.parameters(), _GRADIENT_NORM, foreach=True)
                optimiser.step()
                checkpoint.save_if_due(step + 1)
            self.network.eval()
            self.after_training(data)
            checkpoint.discard()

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

    def encode_queries(self, clips: Sequence[Clip]) -> Iterator[Any]:
        return map(self.encode_query, self.trunk.queries_ahead(clips, self.settings.buffer_cells))

    def encode_supports(self, clips: Sequence[Clip]) -> Iterator[Any]:
        return map(self.encode_support, self.trunk.supports_ahead(clips))

    def example_cells(self, examples: Tensor) -> Tensor:
        """[ways, shots, *input] to [ways, shots, cells, pooled_width]."""
        maps = self.trunk(examples.flatten(0, 1).to(self.device))
        return self.trunk.cells(maps).unflatten(0, examples.shape[:2])

    def support_cells(self, clip: Clip) -> Tensor:
        return self.example_cells(self.trunk.read_example(clip, None)[None, None])[0, 0]

    @contextmanager
    def testing(self) -> Iterator[None]:
        with self._computing(), torch.inference_mode():
            yield

    def _initialise(self, seed: int) -> None:
        with seeded(seed):
            self.trunk = self._trunk()
            self.heads: Any = self.build(self.trunk)
        self.device = pick_device(self.setup.wanted_device, self.trunk.is_small)
        self.network = nn.ModuleDict({"trunk": self.trunk, "heads": self.heads})
        self.network.to(self.device).eval()

    def _trunk(self) -> Trunk:
        if self.setup.backbone:
            return VideoTrunk(self.setup.backbone, self.settings)
        assert self.setup.feature_width is not None
        return self.feature_trunk(self.setup.feature_width, self.settings)

    def _batches(self, data: TrainingSet, steps: range) -> AbstractContextManager[Iterator[Any]]:
        checkpoint = self.setup.checkpoint
        return self.trunk.batches(data, steps, checkpoint and checkpoint.with_suffix(".supports"))

    def _optimiser(self) -> torch.optim.Optimizer:
        parameters = [
            {"params": self.trunk.parameters(), "share": self.trunk.rate},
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
    def _computing(self) -> Iterator[None]:
        before = torch.get_num_threads()
        # With a GPU, the other cores are the decoders'.
        torch.set_num_threads(1 if self.device.type == "cuda" else self.trunk.threads or before)
        try:
            with repeatable(self.device):
                yield
        finally:
            torch.set_num_threads(before)
