"""Supports reduced to a direction and a length."""

from collections.abc import Sequence
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Prototype(NamedTuple):
    direction: NDArray[np.float32]
    duration: float


def unit(vectors: NDArray) -> NDArray:
    norms = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return vectors / np.maximum(norms, 1e-12)[..., None]


def class_means(supports: Sequence[Sequence[Prototype]]) -> tuple[NDArray, NDArray]:
    """Each class's mean direction, and its typical duration.

    With unit directions, a product with their mean is the mean of the cosines.
    """
    directions = [sum(one.direction for one in shots) / len(shots) for shots in supports]
    return np.array(directions), typical_durations(supports)


def typical_durations(supports: Sequence[Sequence[tuple[object, float]]]) -> NDArray:
    """The geometric mean duration of each class's (encoding, duration) pairs."""
    return np.array([geometric_mean([seconds for _, seconds in shots]) for shots in supports])
