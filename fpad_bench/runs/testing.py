"""Putting test episodes to a method."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import key
from fpad_bench.common.progress import with_progress
from fpad_bench.methods.method import Method
from fpad_bench.metrics.episodes import Predictions, best_of_each_episode
from fpad_bench.metrics.segments import Floats, Segments
from fpad_bench.protocol.episodes import Episodes
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.tracks import find_track
from fpad_bench.protocol.views import Clip, Task
from fpad_bench.runs.answers import check_times, checked_rows
from fpad_bench.runs.job import ClassText

_BATCHED_RECHECKS = 8


class Tester:
    """`text` is what the method may know of the episodes' classes."""

    def __init__(
        self, method: Method, episodes: Episodes, source: Source, text: ClassText | None = None
    ) -> None:
        self.method, self.episodes, self.source = method, episodes, source
        self.text = text or ClassText()

    def predict(self) -> Predictions:
        """All episodes, with each query and each support encoded once."""
        queries = self.episodes.queries
        order = sorted(range(len(queries)), key=queries.__getitem__)
        is_batched = type(self.method).detect_batch is not Method.detect_batch
        size = self.method.episodes_per_batch if is_batched else 1
        supports = self._supports(order, self.method.encode_supports)
        encoded = self.method.encode_queries(list(map(self.source.whole, sorted(set(queries)))))
        encode_query = lru_cache(maxsize=1)(lambda video: next(encoded))
        rows: dict[int, Floats] = {}
        for first in with_progress(range(0, len(order), size), "Testing"):
            rows |= self._ask(order[first : first + size], encode_query, supports)
        places = np.linspace(0, len(order) - 1, _BATCHED_RECHECKS if is_batched else 2)
        for place in np.unique(places.round().astype(int)):
            self._refuse_memory(order[place], rows[order[place]])
        predictions = _as_predictions({number: rows[number] for number in sorted(rows)})
        durations = np.array([self.source.duration(video) for video in queries])
        check_times("`detect`", predictions.found, durations)
        return predictions

    def from_scratch(self, number: int) -> Floats:
        """One episode alone, sharing no work with any other."""
        supports = self._supports([number], partial(map, self.method.encode_support))
        return self._ask([number], self._query, supports)[number]

    def _supports(
        self, numbers: Sequence[int], encode: Callable[[list[Clip]], Iterable[Any]]
    ) -> dict[int, Any]:
        """In the order of their videos, so that each is read once."""
        clips = self.episodes.clips
        rows = sorted(np.unique(self.episodes.supports[numbers]).tolist(), key=clips.__getitem__)
        cuts = [self.source.whole(clips[row].video).cut(*clips[row][1:]) for row in rows]
        encoded = with_progress(encode(cuts), "Reading supports", len(cuts))
        return dict(zip(rows, encoded, strict=True))

    def _query(self, video: str) -> Any:
        return self.method.encode_query(self.source.whole(video))

    def _ask(
        self, numbers: Sequence[int], query: Callable[[str], Any], supports: dict[int, Any]
    ) -> dict[int, Floats]:
        episodes, (names, vectors) = self.episodes, self.text
        tasks = [
            Task(
                query(episodes.queries[number]),
                [[supports[row] for row in rows] for rows in episodes.supports[number].tolist()],
                key("task", episodes.spec.seed, number) >> 32,
                names and [names[index] for index in episodes.offered[number]],
                None if vectors is None else vectors[episodes.offered[number]],
            )
            for number in numbers
        ]
        answers = list(self.method.detect_batch(tasks))
        if len(answers) != len(tasks):
            raise UserError(f"`detect_batch` gave {len(answers)} answers to {len(tasks)} tasks.")
        return {
            number: self._counted(checked_rows(answer, episodes.spec.ways, number), number)
            for number, answer in zip(numbers, answers, strict=True)
        }

    def _counted(self, rows: Floats, number: int) -> Floats:
        most = find_track(self.episodes.spec.track).most_detections
        if most is None or len(rows) <= most:
            return rows
        found, score = best_of_each_episode(_as_predictions({number: rows}), most)
        return np.column_stack([found.start, found.end, found.label, score])

    def _refuse_memory(self, number: int, earlier: Floats) -> None:
        again = self.from_scratch(number)
        if again.shape != earlier.shape or not (
            np.allclose(again, earlier, rtol=1e-4, atol=1e-6)
            # Rounding in a batch can change the order of detections whose scores are close.
            or np.allclose(_by_place(again), _by_place(earlier), rtol=1e-4, atol=1e-6)
        ):
            raise UserError(
                f"Episode {number} got other detections when it was asked again, alone. A method "
                "may keep nothing from one test episode to the next, may let no episode of a batch "
                "affect another, and must draw any random numbers from `task.seed`."
            )


def _by_place(rows: Floats) -> Floats:
    return rows[np.lexsort(rows[:, [1, 0, 2]].round(3).T)]


def _as_predictions(rows: dict[int, Floats]) -> Predictions:
    episode = np.repeat(list(rows), [len(one) for one in rows.values()])
    start, end, label, score = np.concatenate(list(rows.values())).T.copy()
    return Predictions(Segments(episode, label.astype(np.int64), start, end), score)
