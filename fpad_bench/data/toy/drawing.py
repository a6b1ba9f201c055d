"""Three shapes that move as one, a stray that wanders by itself, and a blotchy background."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fpad_bench.data.toy.motions import LASTING, MOTIONS, Pose
from fpad_bench.data.video.frames import Frames

SIDE = 32
FPS = 8
SHORTEST, LONGEST = 16, 48
_PLACES = (np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE


class Act(NamedTuple):
    """A motion from frame `start`, which may lie before the first, for `length` frames."""

    start: int
    length: int
    motion: str


def draw(acts: Sequence[Act], length: int, random: Generator) -> Frames:
    """A scene whose look is drawn at random, so that only the motion tells the class."""
    poses = _wander(length, 0.008, random)
    for act in acts:
        progress = np.clip((np.arange(length) - act.start) / act.length, 0, 1)
        vigour = random.uniform(0.8, 1.2)
        for part, curve in MOTIONS[act.motion](progress).items():
            poses[part] += vigour * curve
    picture = np.repeat(_background(random)[:, None], length, axis=1)
    _paint(picture, _wander(length, 0.03, random), random.random(2), 0.06, random)
    corner = random.random(2)
    for row, column in enumerate(random.permutation(3)):
        place = corner + (np.array([column, row]) + random.uniform(-0.15, 0.15, 2)) / 3
        _paint(picture, poses, place, random.uniform(0.09, 0.12), random)
    return np.ascontiguousarray(np.moveaxis(picture.astype(np.uint8), 0, -1))


def _wander(length: int, speed: float, random: Generator) -> NDArray[np.float64]:
    poses = np.zeros((len(Pose), length))
    knots = np.arange(0, length + FPS, FPS)
    for part in LASTING:
        steps = np.interp(np.arange(length), knots, random.normal(0, speed, len(knots)))
        poses[part] = steps.cumsum()
    return poses


def _background(random: Generator) -> NDArray[np.float32]:
    across, down = random.integers(-2, 3, (2, 3, 1, 1))
    phase = across * _PLACES + down * _PLACES[:, None] + random.random((3, 1, 1))
    return (random.uniform(25, 70, (3, 1, 1)) + 20 * np.sin(2 * np.pi * phase)).astype(np.float32)


def _paint(
    picture: NDArray[np.float32],
    poses: NDArray[np.float64],
    place: NDArray[np.float64],
    radius: float,
    random: Generator,
) -> None:
    """Blend an oblong, an oval or a diamond into a picture of colour × time × row × column."""
    right, up, angle, size, stretch, glow = poses.astype(np.float32)[:, :, None, None]
    x = ((_PLACES - right - float(place[0])) % 1 - 0.5) * np.exp(stretch - size)
    y = ((_PLACES[:, None] + up - float(place[1])) % 1 - 0.5) * np.exp(-stretch - size)
    angle = 2 * np.pi * (angle + random.random())
    along = np.abs(x * np.cos(angle) + y * np.sin(angle)) / 1.4
    athwart = np.abs(y * np.cos(angle) - x * np.sin(angle)) * 1.4
    match random.integers(3):
        case 0:
            reach = 1.15 * np.maximum(along, athwart)
        case 1:
            reach = np.sqrt(along**2 + athwart**2)
        case _:
            reach = 0.8 * (along + athwart)
    cover = np.clip((radius - reach) * SIDE + 0.5, 0, 1) * np.exp(glow)
    colour = random.permutation([255, *random.uniform(110, 255, 2)]).astype(np.float32)
    picture += cover * (colour[:, None, None, None] - picture)
