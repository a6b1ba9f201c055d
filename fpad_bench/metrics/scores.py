"""The shape in which every score is reported."""

from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from fpad_bench.metrics.segments import Floats

THRESHOLDS = (0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95)


class Scores(msgspec.Struct, frozen=True):
    """Fractions. `map` and each list in `per_class` follow `tiou`.

    `average_map` is the mean over `average_over`: 0.5 to 0.95 for the protocol's thresholds, and
    all of them for any others.
    """

    tiou: list[float]
    map: list[float]
    average_map: float
    average_over: list[float]
    per_class: dict[str, list[float]]

    @classmethod
    def of(
        cls, thresholds: Sequence[float], mean: Floats, names: Sequence[str], per_class: Floats
    ) -> Self:
        """Classes without instances, whose rows are NaN, are left out."""
        tiou = [float(threshold) for threshold in thresholds]
        first = tiou.index(0.5) if tuple(tiou) == THRESHOLDS else 0
        rows = zip(names, per_class.tolist(), strict=True)
        classes = {name: row for name, row in rows if not np.isnan(row[0])}
        return cls(tiou, mean.tolist(), float(mean[first:].mean()), tiou[first:], classes)

    def at(self, threshold: float) -> float:
        return self.map[self.tiou.index(threshold)]

    def mean_over(self, thresholds: Sequence[float]) -> float:
        return float(np.mean([self.at(threshold) for threshold in thresholds]))

    def of_class(self, name: str) -> Self:
        """With that class's AP in place of `map`."""
        return msgspec.structs.replace(self, map=self.per_class[name])
