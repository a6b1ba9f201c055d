"""Supports reduced to a direction and a length."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Example(NamedTuple):
    direction: NDArray[np.float32]
    duration: float


def class_means(supports: Sequence[Sequence[Example]]) -> tuple[NDArray, NDArray]:
    """Each class's mean direction, and its geometric mean duration.

    With unit directions, a product with their mean is the mean of the cosines.
    """
    directions = [sum(one.direction for one in shots) / len(shots) for shots in supports]
    logs = [sum(np.log(one.duration) for one in shots) / len(shots) for shots in supports]
    return np.array(directions), np.exp(logs)
