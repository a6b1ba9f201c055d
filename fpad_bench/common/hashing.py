"""Content hashes, and the keyed hash that stands in for random draws.

Published splits and episodes rest on these exact functions: they must never change.
"""

import hashlib
import json
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def digest(content: object) -> str:
    """SHA-256 of the canonical JSON form."""
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def key(*parts: object) -> int:
    """A 64-bit key, derived by name."""
    return int(digest(parts)[:16], 16)


def name_keys(names: Iterable[str]) -> NDArray[np.uint64]:
    joined = b"".join(hashlib.sha256(name.encode()).digest()[:8] for name in names)
    return np.frombuffer(joined, dtype=">u8").astype(np.uint64)


def mix(first: ArrayLike, second: ArrayLike) -> NDArray[np.uint64]:
    """SplitMix64's finaliser over two keys, broadcasting like any NumPy operation."""
    with np.errstate(over="ignore"):
        z = np.asarray(first, np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        z = z + np.asarray(second, np.uint64)
        z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return z ^ (z >> np.uint64(31))


def shuffled(names: Iterable[str], *parts: object) -> list[str]:
    """The names ranked by keyed hash; the order of any two does not depend on the others."""
    return sorted(names, key=lambda name: key(*parts, name))
