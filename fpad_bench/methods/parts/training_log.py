"""Each loss and the learning rate of a built-in method's training, on their way to `Method.log`."""

import math
from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

from fpad_bench.backbones.devices import Download
from fpad_bench.common.errors import UserError

_MOST_ROWS = 1000
# A GPU's losses are read this many steps late, so that it always has work queued.
_GPU_LAG = 2

#: Each column's sum and count.
Row = dict[str, tuple[float, int]]


class TrainingLog:
    """A row holds the means over the steps since the row before.

    Raises a UserError as soon as it reads a loss that is not finite.
    """

    def __init__(self, log: Callable[..., None], steps: int) -> None:
        self._log, self._steps = log, steps
        self._steps_per_row = math.ceil(steps / _MOST_ROWS)
        self._unread: deque[tuple[int, float, list[str], Download]] = deque()
        self.rows: list[Row] = []

    def add(self, step: int, learning_rate: float, losses: dict[str, Tensor]) -> None:
        values = torch.stack([loss.detach().reshape(()) for loss in losses.values()])
        self._unread.append((step, learning_rate, list(losses), Download(values)))
        self.flush(leaving=_GPU_LAG if values.is_cuda else 0)

    def restore(self, rows: list[Row]) -> None:
        self.rows = rows
        for index in range(len(rows)):
            self._log_row(index)

    def flush(self, leaving: int = 0) -> None:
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
            faulty = [name for name, value in named.items() if not math.isfinite(value)]
            self._log_row(len(self.rows) - 1, even_unfinished=bool(faulty))
            if faulty:
                self._unread.clear()
                raise UserError(
                    f"The loss turned {named[faulty[0]]} at step {step + 1} ({faulty[0]}), so no "
                    "model was saved. Try a lower learning_rate with --set."
                )

    def _log_row(self, index: int, even_unfinished: bool = False) -> None:
        row = self.rows[index]
        done = index * self._steps_per_row + row["loss"][1]
        if even_unfinished or done % self._steps_per_row == 0 or done == self._steps:
            self._log(done, **{name: total / count for name, (total, count) in row.items()})
