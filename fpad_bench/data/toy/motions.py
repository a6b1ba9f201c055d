"""Each motion is a pose as a function of its progress `u`, from 0 to 1."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Curve = NDArray[np.float64]


class Pose(IntEnum):
    """Places are in picture widths, angles in turns, and the rest are logarithms of factors."""

    RIGHT = 0
    UP = 1
    ANGLE = 2
    SIZE = 3
    STRETCH = 4
    GLOW = 5


# These stay where a motion leaves them. The picture wraps around, so nothing is lost from view.
LASTING = [Pose.RIGHT, Pose.UP, Pose.ANGLE]
RIGHT, UP, ANGLE, SIZE, STRETCH, GLOW = Pose
Motion = Callable[[Curve], dict[Pose, Curve]]


def _wave(u: Curve, cycles: float) -> Curve:
    return np.sin(2 * np.pi * cycles * u)


def _arches(u: Curve, count: int) -> Curve:
    return np.abs(_wave(u, count / 2))


CLASSES: dict[str, Motion] = {
    "Rising": lambda u: {UP: u},
    "Falling": lambda u: {UP: -u},
    "Advancing": lambda u: {RIGHT: u},
    "Retreating": lambda u: {RIGHT: -u},
    "Soaring": lambda u: {RIGHT: 0.8 * u, UP: 0.8 * u},
    "Diving": lambda u: {RIGHT: 0.8 * u, UP: -0.8 * u},
    "Bouncing": lambda u: {UP: 0.25 * _arches(u, 3)},
    "Swaying": lambda u: {RIGHT: 0.15 * _wave(u, 2)},
    "Shivering": lambda u: {RIGHT: 0.05 * _wave(u, 5)},
    "Circling": lambda u: {RIGHT: 0.13 * _wave(u, 2), UP: 0.26 * _wave(u, 1) ** 2},
    "Zigzagging": lambda u: {RIGHT: 0.1 * _wave(u, 3), UP: -0.8 * u},
    "Hopping": lambda u: {RIGHT: 0.8 * u, UP: 0.2 * _arches(u, 3)},
    "Spinning": lambda u: {ANGLE: 1.5 * u},
    "Rolling": lambda u: {RIGHT: -0.8 * u, ANGLE: 1.5 * u},
    "Swelling": lambda u: {SIZE: 0.6 * _arches(u, 1)},
    "Shrinking": lambda u: {SIZE: -0.9 * _arches(u, 1)},
    "Pulsing": lambda u: {SIZE: 0.4 * _wave(u, 3)},
    "Blinking": lambda u: {GLOW: -2 * _wave(u, 2) ** 2},
    "Fading": lambda u: {GLOW: -1.8 * _arches(u, 1)},
    "Stretching": lambda u: {STRETCH: 0.8 * _arches(u, 2)},
    "Crawling": lambda u: {RIGHT: -0.7 * u, STRETCH: -0.6 * _wave(u, 3)},
    "Swimming": lambda u: {UP: 0.7 * u, SIZE: 0.35 * _wave(u, 3)},
    "Dripping": lambda u: {UP: -0.7 * u, GLOW: -2 * _wave(u, 2) ** 2},
    "Dancing": lambda u: {RIGHT: 0.12 * _wave(u, 2), SIZE: 0.35 * _wave(u, 4)},
}

# Pretraining classes that are a class of the data set under another name, or the same one.
ALIASES = {
    "ascent": "Rising",
    "fall": "Falling",
    "bouncing": "Bouncing",
    "trembling": "Shivering",
    "spin": "Spinning",
    "rolling": "Rolling",
    "pulsation": "Pulsing",
    "winking": "Blinking",
    "hopping": "Hopping",
    "fading": "Fading",
}
VOCABULARY: dict[str, Motion] = {
    **{alias: CLASSES[name] for alias, name in ALIASES.items()},
    "skiing": lambda u: {RIGHT: -0.8 * u, UP: -0.8 * u},
    "kiting": lambda u: {RIGHT: -0.8 * u, UP: 0.8 * u},
    "nodding": lambda u: {UP: 0.05 * _wave(u, 5)},
    "sawing": lambda u: {RIGHT: 0.11 * _wave(u, 2), UP: 0.11 * _wave(u, 2)},
    "squashing": lambda u: {STRETCH: -0.8 * _arches(u, 1)},
    "chewing": lambda u: {STRETCH: 0.6 * _wave(u, 4)},
    "drilling": lambda u: {UP: -0.7 * u, ANGLE: -1.5 * u},
    "signalling": lambda u: {RIGHT: 0.7 * u, GLOW: -2 * _wave(u, 2) ** 2},
    "yawning": lambda u: {RIGHT: 0.6 * u, SIZE: 0.6 * _arches(u, 1)},
    "melting": lambda u: {UP: -0.5 * u, SIZE: -0.9 * _arches(u, 1)},
    "sweeping": lambda u: {RIGHT: 0.1 * _wave(u, 3), UP: 0.8 * u},
    "boxing": lambda u: {RIGHT: 0.2 * _arches(u, 2), SIZE: -0.6 * _arches(u, 2)},
}
MOTIONS = CLASSES | VOCABULARY
