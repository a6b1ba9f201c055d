"""The order in which detections count."""

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.hashing import mix
from fpad_bench.metrics.segments import Floats, Indices, Segments


def detection_hashes(found: Segments) -> NDArray[np.uint64]:
    # Adding zero turns -0.0 into 0.0, whose bits differ.
    start, end = ((times.astype(np.float64) + 0).view(np.uint64) for times in found[2:])
    return mix(mix(mix(found.video, found.label), start), end)


def best_first(found: Segments, score: Floats, merit: Floats | None = None) -> Indices:
    """Rows by falling score, and equal scores by a hash, so that row order changes nothing.

    With `merit`, from 0 to 1, equal scores go by falling merit instead.
    """
    order = np.argsort(-score)
    ranked = score[order]
    repeats = np.zeros(len(order) + 1, bool)
    repeats[1:-1] = ranked[1:] == ranked[:-1]
    tied = np.flatnonzero(repeats[:-1] | repeats[1:])
    if len(tied):
        rows = order[tied]
        run = np.cumsum(~repeats[tied], dtype=np.uint64)
        bits = int(run[-1]).bit_length()
        if merit is None:
            within = detection_hashes(found.take(rows))
        else:
            within = ((1 - merit[rows]) * 2.0**63).astype(np.uint64)
        # One integer key sorts several times faster than two.
        keys = (run << (64 - bits)) | (within >> bits)
        order[tied] = rows[np.argsort(keys)]
    return order


def kit_order(found: Segments, score: Floats) -> Indices:
    """As the THUMOS14 kit ranks: by falling score, then by video, then in row order."""
    return np.lexsort((found.video, -score))


def places(order: Indices, group: Indices, counted: NDArray[np.bool_] | None = None) -> Indices:
    """For each row, how many counted rows of its group stand at or before it in `order`."""
    sizes = np.bincount(group)
    # NumPy's stable sort is a radix sort for narrow integers.
    narrow = group.astype(np.min_scalar_type(len(sizes)))
    grouped = order[np.argsort(narrow[order], kind="stable")]
    running = np.arange(len(order) + 1)
    if counted is not None:
        np.cumsum(counted[grouped], out=running[1:])
    result = np.empty_like(order)
    result[grouped] = running[1:] - np.repeat(running[sizes.cumsum() - sizes], sizes)
    return result
