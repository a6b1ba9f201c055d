"""Catches two files in different time units: they fit only once one of them is stretched."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError
from fpad_bench.data.dialect import lines_to_write
from fpad_bench.metrics.segments import Floats, Segments, tiou

# Frame rates, the rates of features at a stride, one frame rate over another, and milliseconds.
_RATES = {fps / stride for fps in (24, 25, 30, 60) for stride in (1, 2, 4, 5, 8, 10, 16)}
_FACTORS = np.array(sorted(_RATES | {1.2, 1.25, 2, 4, 8, 10, 16, 20, 50, 100, 1000}))
_FRAME_RATES = (23.976, 24, 25, 29.97, 30)
_NEAR = sorted({one / other for one in _FRAME_RATES for other in _FRAME_RATES if one != other})
_FEW, _MOST_DETECTIONS = 30, 1000


def refuse_other_scale(path: Path, truth: Segments, found: Segments, score: Floats) -> None:
    """`path` is the detections'. The best detections miss as they are, and hit when stretched."""
    count = min(len(truth.start), _MOST_DETECTIONS, len(score))
    best = found.take(np.argpartition(-score, count - 1)[:count] if count else np.arange(0))
    # A segment that starts near 0 fits some factor by chance.
    best = best.take(best.start > (best.end - best.start) / 4)
    count = len(best.start)
    truth = truth.take(np.isin(truth.video, best.video))
    rows, instances = np.nonzero(
        (best.video[:, None] == truth.video) & (best.label[:, None] == truth.label)
    )
    best, truth = best.take(rows), truth.take(instances)

    def hits(factor: float, least: float, among: NDArray[np.bool_] | bool = True) -> int:
        fit = tiou(truth.start, truth.end, best.start * factor, best.end * factor) >= least
        return min(len(set(truth.start[fit & among])), len(set(rows[fit & among])))

    def gain(factor: float) -> int:
        """Of the detections that a near rate moves off their place, if they then fit far better."""
        moved = best.start * abs(factor - 1) > (best.end - best.start) / 3
        after, before = (hits(one, 0.5, moved) for one in (factor, 1))
        is_clear = after - before > max(3 * (after + before) ** 0.5, before / 2)
        return after - before if is_clear else 0

    if gained := gain(near := max(_NEAR, key=gain)):
        raise UserError(
            f"{path}: these times and the truth's seem to assume different frame rates, such as 24 "
            f"and 25. Multiplied by {near:.4g}, {gained:,} more of the {count:,} best detections "
            "are right. Correct the frame rate or, if both are right, give "
            "--prediction-time-unit seconds."
        )
    # The fewer the detections, the more of them must agree, and the less may fit as they are.
    plain = hits(1, 0.5 if count > _FEW else 0.3)
    needed = max(2.5 * plain, min(count, 3 * count**0.5), count / 5, 1)
    if needed > count:
        return
    factors = _FACTORS if count > 2 else _FACTORS[_FACTORS >= 10]
    factor = max([*factors, *1 / factors], key=lambda one: (hits(one, 0.5), hits(one, 0.9)))
    if hits(factor, 0.5) >= needed:
        rate = round(float(max(factor, 1 / factor)), 3)
        unit = (
            {"time_unit": "milliseconds"} if rate == 1000 else {"time_unit": "frames", "fps": rate}
        )
        raise UserError(
            f"{path}: either these times or the truth's are not seconds. Multiplied by "
            f"{factor:.4g}, {hits(factor, 0.5):,} of the {count:,} best detections are right; as "
            f"they are, {hits(1, 0.5):,}. If both are seconds, give --prediction-time-unit "
            "seconds. Otherwise correct the frame rate or stride, or give the unit, such as:"
            + lines_to_write(unit, predictions=bool(factor < 1))
        )
