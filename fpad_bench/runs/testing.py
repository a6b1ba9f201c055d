"""Putting test episodes to a method, and checking what comes back."""

from collections.abc import Callable
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import key
from fpad_bench.common.progress import with_progress
from fpad_bench.methods.method import Method
from fpad_bench.metrics.episodes import MOST_DETECTIONS, Predictions, best_of_each_episode
from fpad_bench.metrics.segments import Floats, Segments
from fpad_bench.protocol.episodes import Episodes
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.views import Task


class Examiner:
    def __init__(self, method: Method, episodes: Episodes, source: Source) -> None:
        self.method, self.episodes, self.source = method, episodes, source

    def predict(self) -> Predictions:
        """All episodes, with each query and each support encoded once."""
        queries = self.episodes.queries
        order = sorted(range(len(queries)), key=queries.__getitem__)
        support = cache(self._support)
        rows: dict[int, Floats] = {}
        for video, numbers in groupby(with_progress(order, "Testing"), queries.__getitem__):
            query = self.method.encode_query(self.source.whole(video))
            rows |= {number: self._ask(number, query, support) for number in numbers}
        for number in (order[0], order[-1]):
            self._refuse_memory(number, rows[number])
        return _as_predictions({number: rows[number] for number in sorted(rows)})

    def from_scratch(self, number: int) -> Floats:
        """One episode, sharing no work with any other."""
        query = self.method.encode_query(self.source.whole(self.episodes.queries[number]))
        return self._ask(number, query, self._support)

    def _support(self, row: int) -> Any:
        video, start, end = self.episodes.clips[row]
        return self.method.encode_support(self.source.whole(video).cut(start, end))

    def _ask(self, number: int, query: Any, support: Callable[[int], Any]) -> Floats:
        episodes = self.episodes
        names = [episodes.classes[index] for index in episodes.offered[number]]
        task = Task(
            query,
            [[support(row) for row in rows] for rows in episodes.supports[number].tolist()],
            key("task", episodes.spec.seed, number) >> 32,
            names if self.method.uses_text else None,
        )
        rows = _checked(self.method.detect(task), episodes.spec.ways, number)
        if len(rows) > MOST_DETECTIONS:
            found, score = best_of_each_episode(_as_predictions({number: rows}))
            rows = np.column_stack([found.start, found.end, found.label, score])
        return rows

    def _refuse_memory(self, number: int, earlier: Floats) -> None:
        again = self.from_scratch(number)
        if again.shape != earlier.shape or not np.allclose(again, earlier, rtol=1e-4, atol=1e-6):
            raise UserError(
                f"Episode {number} got other detections when it was asked again. A method may keep "
                "nothing from one test episode to the next, and must draw any random numbers from "
                "`task.seed`."
            )


def _checked(answer: ArrayLike, ways: int, number: int) -> Floats:
    place = f"In episode {number}, `detect` returned"
    try:
        rows = np.array(answer, np.float64)
    except (TypeError, ValueError) as error:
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


def _as_predictions(rows: dict[int, Floats]) -> Predictions:
    episode = np.repeat(list(rows), [len(one) for one in rows.values()])
    start, end, label, score = np.concatenate(list(rows.values())).T.copy()
    return Predictions(Segments(episode, label.astype(np.int64), start, end), score)
