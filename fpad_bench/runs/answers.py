"""Checking what a method answers, so that a slip is an error and never a score of 0."""

from typing import Any

import numpy as np

from fpad_bench.common.errors import UserError
from fpad_bench.methods.method import Answer
from fpad_bench.metrics.segments import Floats, Segments

# Windows may reach over a video's ends, and a few may even miss it.
_MOST_OUTSIDE = 0.1
# Fewer different segments than this may lie in the first second by design.
_TELLING_SEGMENTS = 3
_LONG_SECONDS = 3


def checked_answer(answer: Any, ways: int, number: int) -> Answer:
    rows, usage, replies = answer if isinstance(answer, Answer) else Answer(answer)
    if isinstance(replies, str):
        replies = [replies]
    counts = {name: int(count) for name, count in usage.items()}
    return Answer(_checked_rows(rows, ways, number), counts, list(map(str, replies)))


def _checked_rows(answer: Any, ways: int, number: int) -> Floats:
    place = f"In episode {number}, `detect` returned"
    if answer is None:
        raise UserError(f"{place} None. Return a list of rows, which may be empty.")
    try:
        # A torch tensor may be on a GPU, or need gradients.
        rows = np.array(answer.tolist() if hasattr(answer, "detach") else answer, np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"{place} no table of numbers: {error}") from error
    if not rows.size:
        return rows.reshape(0, 4)
    if rows.ndim != 2 or rows.shape[1] != 4:
        raise UserError(f"{place} shape {rows.shape}, not rows of (start, end, label, score).")
    start, end, label, _ = rows.T
    good = np.isfinite(rows).all(axis=1) & (start <= end)
    good &= (label >= 0) & (label < ways) & (label == np.floor(label))
    if not good.all():
        raise UserError(
            f"{place} {rows[good.argmin()].tolist()}. A row is (start, end, label, score), all "
            f"finite, with start <= end and a label from 0 to {ways - 1}."
        )
    return rows


def check_times(author: object, found: Segments, durations: Floats) -> None:
    """Refuse times that are not seconds from the query's start. `durations` follow the episodes."""
    if not len(found.video):
        return
    duration = durations[found.video]
    is_fraction = np.zeros(len(duration), bool)
    if found.start.max() <= 1 and found.end.max() <= 2 and np.median(duration) > _LONG_SECONDS:
        is_fraction |= len(np.unique(found.start + 1j * found.end)) >= _TELLING_SEGMENTS
    for wrong, fault in (
        (found.start + found.end < 0, "have negative times"),
        (found.start > duration, "start past the end, like frames, rows or milliseconds"),
        (is_fraction, "start in the first second, like fractions of the video"),
        (found.start == found.end, "have no length"),
    ):
        if wrong.mean() > _MOST_OUTSIDE:
            row = wrong.argmax()
            raise UserError(
                f"{author}: {wrong.sum():,} of {len(wrong):,} detections {fault}, such as "
                f"{found.start[row]:g} to {found.end[row]:g} in episode {found.video[row]}, whose "
                f"query lasts {duration[row]:g} s. Give seconds from the start of the query."
            )
