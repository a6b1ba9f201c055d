"""Inputs for the released models, made by formula so that no decoder or library affects them."""

import numpy as np

from fpad_bench.protocol.views import Clip, Rows, Task


def _wave(times, columns, phase):
    inside = (np.abs(times - 7) < 2) | (np.abs(times - 17) < 1.5) | (phase > 0)
    steady = np.sin(np.arange(columns) * (1.3 + 0.7 * (phase > 1)))
    return np.sin(np.outer(times, np.arange(columns) % 7) + phase) * 0.2 + np.outer(inside, steady)


def _clip(duration, width, phase):
    def frames(times, size):
        values = 128 + 100 * _wave(times, size[0] * size[1] * 3, phase)
        return values.astype(np.uint8).reshape(len(times), *size, 3)

    rows = _wave(np.arange(duration) + 1.0, width or 1, phase).astype(np.float32) + 1.2
    return Clip(float(duration), lambda: Rows(rows, 1.0, 1.0), frames)


def best_detections(method, width):
    supports = [[method.encode_support(_clip(4, width, phase))] for phase in (1, 2)]
    rows = np.array(method.detect(Task(method.encode_query(_clip(24, width, 0)), supports)))
    return rows[np.argsort(-rows[:, 3], kind="stable")[:3]].round(4).tolist()
