"""A small supervised network over fixed features: pretraining whose classes we can choose."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from fpad_bench.backbones.devices import seeded

Rows = NDArray[np.float32]
_HIDDEN, _DROPOUT = 256, 0.3
_ROWS_PER_CLASS = 32
_LEARNING_RATE, _WEIGHT_DECAY, _TEMPERATURE = 2e-3, 0.05, 0.1


def pretrain_adapter(classes: Sequence[Rows], seed: int, steps: int) -> Callable[[Rows], Rows]:
    """Learn a correction to the rows, through a cosine classifier that is then thrown away.

    Args:
        classes: the feature rows of each class. A batch holds equally many of each.
        seed: for the first weights and the batches.
        steps: how many batches to train on.

    Returns:
        A function from rows to adapted rows of the same width.
    """
    examples = [torch.from_numpy(rows) for rows in classes]
    labels = torch.arange(len(classes)).repeat_interleave(_ROWS_PER_CLASS)
    width = classes[0].shape[1]
    with seeded(seed):
        correction = nn.Sequential(
            nn.Linear(width, _HIDDEN), nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(_HIDDEN, width)
        )
        centres = nn.Parameter(torch.randn(len(classes), width) / width**0.5)
        optimiser = torch.optim.AdamW(
            [*correction.parameters(), centres], _LEARNING_RATE, weight_decay=_WEIGHT_DECAY
        )

        def adapted(rows: torch.Tensor) -> torch.Tensor:
            rows = functional.normalize(rows)
            return functional.normalize(rows + correction(rows))

        for _ in range(steps):
            batch = torch.cat(
                [own[torch.randint(len(own), (_ROWS_PER_CLASS,))] for own in examples]
            )
            cosines = adapted(batch) @ functional.normalize(centres).T
            optimiser.zero_grad()
            functional.cross_entropy(cosines / _TEMPERATURE, labels).backward()
            optimiser.step()
    correction.eval().requires_grad_(False)
    return lambda rows: adapted(torch.tensor(rows)).numpy()
