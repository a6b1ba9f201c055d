"""Training's progress on disk, so that a long run resumes exactly where it was stopped."""

import time
from pathlib import Path

import torch
from torch import nn

from fpad_bench.common.files import atomic_path
from fpad_bench.common.progress import note

SAVE_EVERY_SECONDS = 120


class Checkpoint:
    """Without a path, nothing is kept."""

    def __init__(
        self, path: Path | None, network: nn.Module, optimiser: torch.optim.Optimizer
    ) -> None:
        self.path, self.network, self.optimiser = path, network, optimiser
        self._device = next(network.parameters()).device
        self._saved = time.monotonic()

    def resume(self) -> int:
        """Restore any saved progress, and give the number of steps that are done."""
        if not (self.path and self.path.is_file()):
            return 0
        state = torch.load(self.path, "cpu", weights_only=True)
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        torch.set_rng_state(state["random"])
        if self._device.type == "cuda" and state["gpu_random"] is not None:
            torch.cuda.set_rng_state(state["gpu_random"], self._device)
        note(f"Resuming after step {state['done']:,}.")
        return state["done"]

    def save_if_due(self, done: int) -> None:
        if not self.path or time.monotonic() - self._saved < SAVE_EVERY_SECONDS:
            return
        on_gpu = self._device.type == "cuda"
        state = {
            "done": done,
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "random": torch.get_rng_state(),
            "gpu_random": torch.cuda.get_rng_state(self._device) if on_gpu else None,
        }
        with atomic_path(self.path) as scratch, scratch.open("wb") as file:
            torch.save(state, file)
        self._saved = time.monotonic()

    def discard(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)
