"""Intervals and tests over two sources of chance: what was resampled, and the seeds."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import stdtrit

from fpad_bench.metrics.segments import Floats

LEVEL = 0.95
_P_VALUES = np.geomspace(1e-6, 1, 400)


class Sample(NamedTuple):
    """Repeats of one experiment: `values[repeat]` and `replicates[repeat, replicate]`.

    `units` counts what was resampled, such as videos.
    """

    values: Floats
    replicates: Floats
    units: int

    def minus(self, other: "Sample") -> "Sample":
        """Repeat by repeat."""
        return self._replace(
            values=self.values - other.values, replicates=self.replicates - other.replicates
        )


class Estimate(msgspec.Struct, frozen=True, omit_defaults=True):
    """`p` is two-sided, against a true value of 0, and no less than 1e-6."""

    value: float
    low: float
    high: float
    p: float | None = None

    @property
    def significant(self) -> bool:
        return self.low > 0 or self.high < 0


def estimate(samples: Sequence[Sample], minus: Sequence[Sample] = ()) -> Estimate:
    """The mean of the samples' means, minus that of `minus`. Samples have independent repeats.

    Only the replicates' spread is used, as resampling shifts pooled AP. Three seeds are too few to
    resample, so each source of chance gets its own Student's t (Banerjee, 1961).
    """
    terms = [(1 / len(samples), one) for one in samples] + [(-1 / len(minus), one) for one in minus]
    value = float(sum(share * one.values.mean() for share, one in terms))
    replicates = np.sum([share * one.replicates.mean(axis=0) for share, one in terms], axis=0)
    repeated = [(share**2 / len(one.values), one) for share, one in terms if len(one.values) > 1]
    between = sum(weight * one.values.var(ddof=1) for weight, one in repeated)
    # Repeats also differ video by video, and the replicates show that part already.
    shown = sum(weight * _within(one.replicates) for weight, one in repeated)

    freedoms = min(one.units for _, one in terms) - 1, sum(len(one.values) - 1 for _, one in terms)
    tails = np.append(_P_VALUES, 1 - LEVEL) / 2
    of_units, of_repeats = (stdtrit(max(freedom, 1), tails) ** 2 for freedom in freedoms)
    extra = np.maximum(of_repeats * between - of_units * shown, 0)
    *halves, half = np.sqrt(of_units * replicates.var(ddof=1) + extra)
    p = np.interp(-abs(value), np.negative(halves), _P_VALUES) if value else 1
    return Estimate(value, value - float(half), value + float(half), float(p))


def _within(replicates: Floats) -> float:
    centred = replicates - replicates.mean(axis=1, keepdims=True)
    return centred.var(axis=0, ddof=1).mean()
