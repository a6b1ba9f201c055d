"""Training's progress on disk, so that a long run resumes exactly where it was stopped."""

import copy
import io
import time
import zipfile
from pathlib import Path
from typing import Any

import torch
from torch import nn

from fpad_bench.common.files import write_bytes
from fpad_bench.common.progress import note
from fpad_bench.methods.parts.training_log import TrainingLog

SAVE_EVERY_SECONDS = 120


class Checkpoint:
    """Without a path, nothing is kept."""

    def __init__(
        self,
        path: Path | None,
        network: nn.Module,
        optimiser: torch.optim.Optimizer,
        log: TrainingLog,
    ) -> None:
        self.path, self.network, self.optimiser, self.log = path, network, optimiser, log
        self._device = next(network.parameters()).device
        self._saved = time.monotonic()

    def resume(self) -> int:
        """Restore any saved progress, and give the number of steps that are done."""
        if not (self.path and self.path.is_file()):
            return 0
        fresh = copy.deepcopy(self._state(0))
        try:
            # torch.load does not check the sums that it saves.
            with zipfile.ZipFile(self.path) as archive:
                if archive.testzip():
                    raise zipfile.BadZipFile
            done = self._restore(torch.load(self.path, "cpu", weights_only=True))
        except Exception:  # Damaged bytes make torch.load raise almost anything.
            note(f"The checkpoint {self.path} is damaged, so training starts again.")
            return self._restore(fresh)
        note(f"Resuming after step {done:,}.")
        return done

    def save_if_due(self, done: int) -> None:
        if not self.path or time.monotonic() - self._saved < SAVE_EVERY_SECONDS:
            return
        self.log.flush()
        # Given a file, torch.save would turn a full disk's OSError into a RuntimeError.
        content = io.BytesIO()
        torch.save(self._state(done), content)
        try:
            write_bytes(self.path, content.getvalue())
        except OSError as error:  # A full cache must not cost the training.
            note(f"Training goes on, but cannot be resumed from step {done:,}: {error}")
        self._saved = time.monotonic()

    def discard(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)

    def _state(self, done: int) -> dict[str, Any]:
        on_gpu = self._device.type == "cuda"
        return {
            "done": done,
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "log": self.log.rows,
            "random": torch.get_rng_state(),
            "gpu_random": torch.cuda.get_rng_state(self._device) if on_gpu else None,
        }

    def _restore(self, state: dict[str, Any]) -> int:
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.log.restore(state["log"])
        torch.set_rng_state(state["random"])
        if self._device.type == "cuda" and state["gpu_random"] is not None:
            torch.cuda.set_rng_state(state["gpu_random"], self._device)
        return state["done"]
