"""How well each item retrieves the others of its class, in memory that grows only linearly."""

import numpy as np

from fpad_bench.common.progress import with_progress
from fpad_bench.data.features.rows import Values
from fpad_bench.metrics.segments import Floats
from fpad_bench.retrieval.items import Items

_BLOCK_VALUES = 1 << 24


def retrieval_ap(vectors: Values, items: Items) -> Floats:
    """Each item's AP over the items of other sources; NaN if none of those has its class.

    Items are ranked by cosine, after the mean of all is removed. Tied items all get the last of
    their places, so that the order of the files cannot help.
    """
    unit = (vectors - vectors.mean(axis=0, dtype=np.float64)).astype(np.float32)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), np.finfo(np.float32).tiny)
    of_class, of_source = members(items.labels), members(items.sources)
    count, block = len(unit), max(_BLOCK_VALUES // len(unit), 1)
    ap = np.full(count, np.nan)
    for first in with_progress(range(0, count, block), "Retrieving"):
        for item, cosines in enumerate(unit[first : first + block] @ unit.T, first):
            cosines[of_source[items.sources[item]]] = -np.inf
            hits = cosines[of_class[items.labels[item]]]
            hits = np.sort(hits[hits > -np.inf])
            if len(hits):
                cosines.sort()
                found = len(hits) - np.searchsorted(hits, hits)
                ap[item] = np.mean(found / (count - np.searchsorted(cosines, hits)))
    return ap


def members(names: list[str]) -> dict[str, np.ndarray]:
    """The places at which each name stands, by sorted name."""
    unique, inverse, counts = np.unique(names, return_inverse=True, return_counts=True)
    places = np.split(np.argsort(inverse, kind="stable"), np.cumsum(counts)[:-1])
    return dict(zip(unique.tolist(), places, strict=True))
