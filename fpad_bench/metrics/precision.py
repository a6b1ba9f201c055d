"""Average precision of many rankings at once, from their hits alone."""

import numpy as np
from numpy.typing import NDArray

from fpad_bench.metrics.matching import Hits
from fpad_bench.metrics.ranking import places
from fpad_bench.metrics.segments import Floats, Indices


def average_precision(
    hits: Hits,
    order: Indices,
    ranking: Indices,
    instances: Indices,
    thresholds: int,
    *,
    interpolate: bool = True,
    counted: NDArray[np.bool_] | None = None,
) -> Floats:
    """AP as [ranking, threshold]; NaN for a ranking without instances.

    `ranking` says which ranking each detection is in, and `instances` how many each could find.
    A detection outside `counted` is ignored unless it is a hit.
    """
    curve = ranking[hits.found] * thresholds + hits.threshold
    place = places(order, ranking)[hits.found]
    along = np.argsort(curve * (len(order) + 1) + place)
    curve, place, rows = curve[along], place[along], hits.found[along]
    as_sorted = np.arange(len(curve))
    if counted is not None:
        place = places(order, ranking, counted)[rows] + places(as_sorted, curve, ~counted[rows])
    precision = (as_sorted - np.searchsorted(curve, curve) + 1) / place
    if interpolate:
        # Complex numbers compare by real part first, which restarts the maximum at each curve.
        precision = np.maximum.accumulate((1j * precision - curve)[::-1])[::-1].imag
    area = np.bincount(curve, precision, len(instances) * thresholds).reshape(-1, thresholds)
    return area / np.where(instances > 0, instances, np.nan)[:, None]
