"""Each loss and the learning rate over a training, as a CSV file to plot."""

import csv
import io
import math
import time
from collections import deque
from pathlib import Path

import torch
from torch import Tensor

from fpad_bench.backbones.devices import Download
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import write_bytes
from fpad_bench.common.progress import note

_MOST_ROWS = 1000
_WRITE_EVERY_SECONDS = 10
# A GPU's losses are read this many steps late, so that it always has work queued.
_GPU_LAG = 2


class TrainingLog:
    """A row holds the means over the steps since the row before. Without a path, none is kept.

    Raises a UserError as soon as it reads a loss that is not finite.
    """

    def __init__(self, path: Path | None, steps: int) -> None:
        self._path = path
        self._steps_per_row = math.ceil(steps / _MOST_ROWS)
        self._unread: deque[tuple[int, float, list[str], Download]] = deque()
        self._written = time.monotonic()
        #: For each row, each column's sum and count.
        self.rows: list[dict[str, tuple[float, int]]] = []

    def add(self, step: int, learning_rate: float, losses: dict[str, Tensor]) -> None:
        values = torch.stack([loss.detach().reshape(()) for loss in losses.values()])
        self._unread.append((step, learning_rate, list(losses), Download(values)))
        self._read(leaving=_GPU_LAG if values.is_cuda else 0)
        if time.monotonic() - self._written > _WRITE_EVERY_SECONDS:
            self._write()

    def flush(self) -> None:
        self._read(leaving=0)
        self._write()

    def _read(self, leaving: int) -> None:
        while len(self._unread) > leaving:
            step, learning_rate, names, download = self._unread.popleft()
            values = download.result().tolist()
            if step // self._steps_per_row == len(self.rows):
                self.rows.append({})
            row, named = self.rows[-1], dict(zip(names, values, strict=True))
            columns = {"learning_rate": learning_rate, "loss": sum(values), **named}
            for name, value in columns.items():
                total, count = row.get(name, (0.0, 0))
                row[name] = total + value, count + 1
            if faulty := [name for name, value in named.items() if not math.isfinite(value)]:
                self._unread.clear()
                self._write()
                raise UserError(
                    f"The loss turned {named[faulty[0]]} at step {step + 1} ({faulty[0]}), so no "
                    "model was saved. Try a lower learning_rate with --set."
                )

    def _write(self) -> None:
        self._written = time.monotonic()
        if not self._path:
            return
        text = io.StringIO()
        columns = ["step", *dict.fromkeys(name for row in self.rows for name in row)]
        writer = csv.DictWriter(text, columns, lineterminator="\n")
        writer.writeheader()
        for index, row in enumerate(self.rows):
            means = {name: f"{total / count:.5g}" for name, (total, count) in row.items()}
            writer.writerow({"step": index * self._steps_per_row + row["loss"][1], **means})
        try:
            write_bytes(self._path, text.getvalue().encode())
        except OSError as error:  # A full cache must not cost the training.
            note(f"Training goes on, but its log ends here: {error}")
            self._path = None
