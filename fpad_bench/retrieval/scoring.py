"""How well each item retrieves the others of its class, in memory that grows only linearly."""

from collections.abc import Mapping

import numpy as np

from fpad_bench.common.hashing import name_keys
from fpad_bench.common.progress import with_progress
from fpad_bench.data.features.rows import Values
from fpad_bench.metrics.segments import Floats, Indices
from fpad_bench.retrieval.items import Items

_BLOCK_VALUES = 1 << 24
_ENOUGH_QUERIES, _ENOUGH_OF_A_CLASS = 10_000, 25


def queries_of(of_class: Mapping[str, Indices], keys: list[str]) -> dict[str, Indices]:
    """Every item, or on a large input a fixed sample of each class, so that time grows linearly."""
    if sum(map(len, of_class.values())) <= _ENOUGH_QUERIES:
        return dict(of_class)
    most, draws = max(_ENOUGH_QUERIES // len(of_class), _ENOUGH_OF_A_CLASS), name_keys(keys)
    return {name: own[np.argsort(draws[own])[:most]] for name, own in of_class.items()}


def retrieval_ap(vectors: Values, items: Items, queries: Indices) -> Floats:
    """Each item's AP over the items of other sources; NaN if it is no query or can find nothing.

    Items are ranked by cosine, after the mean of all is removed. Tied items all get the last of
    their places, so that the order of the files cannot help.
    """
    unit = (vectors - vectors.mean(axis=0, dtype=np.float64)).astype(np.float32)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), np.finfo(np.float32).tiny)
    of_class, of_source = members(items.labels), members(items.sources)
    count, block = len(unit), max(_BLOCK_VALUES // len(unit), 1)
    ap = np.full(count, np.nan)
    for first in with_progress(range(0, len(queries), block), "Retrieving"):
        asking = queries[first : first + block]
        for item, cosines in zip(asking, unit[asking] @ unit.T, strict=True):
            cosines[of_source[items.sources[item]]] = -np.inf
            hits = cosines[of_class[items.labels[item]]]
            hits = np.sort(hits[hits > -np.inf])
            if len(hits):
                cosines.sort()
                found = len(hits) - np.searchsorted(hits, hits)
                ap[item] = np.mean(found / (count - np.searchsorted(cosines, hits)))
    return ap


def members(names: list[str]) -> dict[str, Indices]:
    """The places at which each name stands, by sorted name."""
    unique, inverse, counts = np.unique(names, return_inverse=True, return_counts=True)
    places = np.split(np.argsort(inverse, kind="stable"), np.cumsum(counts)[:-1])
    return dict(zip(unique.tolist(), places, strict=True))
