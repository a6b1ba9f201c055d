"""Cutting a query into the parts that one request shows, and joining what is found in them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fpad_bench.data.video.frames import frame_times
from fpad_bench.metrics.segments import Floats


class Window(NamedTuple):
    """`times` are those of its frames, in the query."""

    start: float
    end: float
    times: Floats


class Row(NamedTuple):
    start: float
    end: float
    label: int
    score: float


def windows_of(duration: float, fps: float, most_frames: int) -> list[Window]:
    """As few as can be, and equally long, so that none is a stub."""
    times = frame_times(0, duration, fps)
    parts = np.array_split(times, math.ceil(len(times) / most_frames))
    starts = [float(part[0]) for part in parts]
    return list(map(Window, starts, [*starts[1:], duration], parts))


def joined(windows: Sequence[Window], found: Sequence[Sequence[Row]]) -> list[Row]:
    """Rows in the query's time, from rows in each window's.

    One that reaches a window's last frame goes on in one of its label at the next window's first.
    """
    rows: list[Row] = []
    unfinished: dict[int, int] = {}
    for window, own in zip(windows, found, strict=True):
        earlier, unfinished = unfinished, {}
        # The model was shown this time rounded to a hundredth.
        last_frame = window.times[-1] - window.start - 0.005
        for start, end, label, score in sorted(own):
            row, place = Row(window.start + start, window.start + end, label, score), len(rows)
            if start == 0 and label in earlier:
                place = earlier.pop(label)
                rows[place] = rows[place]._replace(end=row.end, score=max(rows[place].score, score))
            else:
                rows.append(row)
            if end >= last_frame:
                unfinished.setdefault(label, place)
    return rows
