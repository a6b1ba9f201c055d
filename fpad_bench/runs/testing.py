"""Putting test episodes to a method."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import closing
from functools import cached_property, lru_cache, partial
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np

from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import key
from fpad_bench.common.progress import note, with_progress
from fpad_bench.methods.method import Answer, Cost, Method
from fpad_bench.metrics.episodes import Predictions, best_of_each_episode
from fpad_bench.metrics.segments import Floats, Segments
from fpad_bench.protocol.episodes import Episodes, EpisodeSpec
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.tracks import find_track
from fpad_bench.protocol.views import Clip, Task
from fpad_bench.runs.answers import check_times, checked_answer
from fpad_bench.runs.budget import Budget
from fpad_bench.runs.job import ClassText
from fpad_bench.runs.rechecks import Rechecks, are_alike

if TYPE_CHECKING:
    from fpad_bench.runs.answer_store import AnswerStore

Answers = dict[int, Answer]


class Tester:
    """`text` is what the method may know of the episodes' classes. `predict` fills `answers`."""

    def __init__(
        self,
        method: Method,
        episodes: Episodes,
        source: Source,
        text: ClassText | None = None,
        store: "AnswerStore | None" = None,
        budget: Budget | None = None,
    ) -> None:
        self.method, self.episodes, self.source = method, episodes, source
        self.text, self.answers = text or ClassText(), Answers()
        self._store, self._budget = store, budget or Budget()
        self._is_batched = type(method).detect_batch is not Method.detect_batch
        self._storing = Lock()

    def predict(self) -> Predictions:
        """All episodes, with each query and each support encoded once."""
        queries = self.episodes.queries
        order = sorted(range(len(queries)), key=queries.__getitem__)
        self.answers = self._reusable_answers(order)
        order = [number for number in order if number not in self.answers]
        rechecks = Rechecks(self.episodes, order, self._is_batched)
        size = self.method.episodes_per_batch if self._is_batched else 1
        batches = [order[first : first + size] for first in range(0, len(order), size)]
        # Closing ends the threads now, while their answers can still be stored.
        with closing(self._answered(batches)) as arriving:
            for answers in with_progress(arriving, "Testing", len(batches)):
                for number, answer in answers.items() if self.method.repeatable else ():
                    if rechecks.is_due(number, answer.rows):
                        self._refuse_memory(number, answer)
        rows = {number: self.answers[number].rows for number in range(len(queries))}
        predictions = _as_predictions(rows)
        durations = np.array([self.source.duration(video) for video in queries])
        check_times("`detect`", predictions.found, durations)
        return predictions

    def from_scratch(self, number: int) -> Floats:
        """One episode alone, sharing no work with any other."""
        self._spend([number])
        supports = self._supports([number], partial(map, self.method.encode_support))
        task = self._task(number, self._query, supports.__getitem__)
        return self._ask([number], [task])[number].rows

    def cost(self, number: int) -> Cost:
        return self.method.cost(self._task(number, self.source.whole, self._support))

    def _reusable_answers(self, order: Sequence[int]) -> Answers:
        """One is asked again if the method repeats itself: no file shows a changed variable."""
        stored = dict(self._store.answers) if self._store else {}
        if not (self._store and stored):
            return {}
        held = [number for number in reversed(order) if number in stored]
        sample = next((number for number in held if len(stored[number].rows)), held[0])
        if self.method.repeatable and not are_alike(self.from_scratch(sample), stored[sample].rows):
            note("The method no longer gives its stored answers, so every episode is asked anew.")
            self._store.clear()
            return {}
        note(f"Reusing {len(stored):,} of {len(order):,} answers; --retrain asks anew.")
        return stored

    def _answered(self, batches: Sequence[list[int]]) -> Generator[Answers, None, None]:
        asked = self._prepared(batches)
        if self.method.episodes_at_once <= 1:
            yield from (self._ask_and_keep(*one) for one in asked)
            return
        # After an error, the pool waits for the calls under way, so their answers are kept.
        with ThreadPoolExecutor(self.method.episodes_at_once) as pool:
            running: set[Future[Answers]] = set()
            try:
                for one in asked:
                    running.add(pool.submit(self._ask_and_keep, *one))
                    if len(running) >= self.method.episodes_at_once:
                        done, running = wait(running, return_when=FIRST_COMPLETED)
                        yield from (future.result() for future in done)
                yield from (future.result() for future in as_completed(running))
            except (KeyboardInterrupt, GeneratorExit):
                self.method.interrupt()
                note("Waiting for the calls under way, so that their answers are kept.")
                raise

    def _prepared(self, batches: Sequence[list[int]]) -> Iterator[tuple[list[int], list[Task]]]:
        if not (numbers := [number for batch in batches for number in batch]):
            return
        supports = self._supports(numbers, self.method.encode_supports)
        videos = sorted({self.episodes.queries[number] for number in numbers})
        encoded = self.method.encode_queries(list(map(self.source.whole, videos)))
        query = lru_cache(maxsize=1)(lambda video: next(encoded))
        for batch in batches:
            self._spend(batch)
            yield batch, [self._task(number, query, supports.__getitem__) for number in batch]

    def _spend(self, numbers: Sequence[int]) -> None:
        if self._budget.most is not None:
            self._budget.spend(sum(self.cost(number).calls for number in numbers))

    def _supports(
        self, numbers: Sequence[int], encode: Callable[[list[Clip]], Iterable[Any]]
    ) -> dict[int, Any]:
        """In the order of their videos, so that each is read once."""
        clips = self.episodes.clips
        rows = sorted(np.unique(self.episodes.supports[numbers]).tolist(), key=clips.__getitem__)
        cuts = list(map(self._support, rows))
        encoded = with_progress(encode(cuts), "Reading supports", len(cuts))
        return dict(zip(rows, encoded, strict=True))

    def _support(self, row: int) -> Clip:
        video, start, end = self.episodes.clips[row]
        return self.source.whole(video).cut(start, end)

    def _query(self, video: str) -> Any:
        return self.method.encode_query(self.source.whole(video))

    @cached_property
    def _seeds(self) -> Sequence[int]:
        return task_seeds(self.episodes.spec)

    def _task(
        self, number: int, query: Callable[[str], Any], support: Callable[[int], Any]
    ) -> Task:
        episodes, (names, vectors) = self.episodes, self.text
        return Task(
            query(episodes.queries[number]),
            [list(map(support, rows)) for rows in episodes.supports[number].tolist()],
            self._seeds[number],
            names and [names[index] for index in episodes.offered[number]],
            None if vectors is None else vectors[episodes.offered[number]],
        )

    def _ask(self, numbers: Sequence[int], tasks: list[Task]) -> Answers:
        answers = list(self.method.detect_batch(tasks))
        if len(answers) != len(tasks):
            raise UserError(f"`detect_batch` gave {len(answers)} answers to {len(tasks)} tasks.")
        return {
            number: self._counted(checked_answer(answer, self.episodes.spec.ways, number))
            for number, answer in zip(numbers, answers, strict=True)
        }

    def _ask_and_keep(self, numbers: Sequence[int], tasks: list[Task]) -> Answers:
        answers = self._ask(numbers, tasks)
        with self._storing:
            self.answers |= answers
            for number, answer in answers.items():
                if self._store:
                    self._store.add(number, answer)
        return answers

    def _counted(self, answer: Answer) -> Answer:
        most = find_track(self.episodes.spec.track).most_detections
        if most is None or len(answer.rows) <= most:
            return answer
        found, score = best_of_each_episode(_as_predictions({0: answer.rows}), most)
        return answer._replace(rows=np.column_stack([found.start, found.end, found.label, score]))

    def _refuse_memory(self, number: int, earlier: Answer) -> None:
        if are_alike(self.from_scratch(number), earlier.rows):
            return
        with self._storing:
            if self._store:
                self._store.clear()
            self._store = None
        raise UserError(
            f"Episode {number} got other detections when it was asked again, alone. A method may "
            "keep nothing from one test episode to the next, may not change an encoded query or "
            "support in place, may let no episode of a batch affect another, and must draw any "
            "random numbers from `task.seed`. If a server's answers vary, set `repeatable = False`."
        )


@lru_cache(maxsize=4)
def task_seeds(spec: EpisodeSpec) -> Sequence[int]:
    """Negatives are numbered as in the full track, so that a shorter run asks the same."""
    first = find_track(spec.track).episodes or spec.count
    numbers = [*range(spec.count), *range(first, first + spec.negatives)]
    return [key("task", spec.seed, number) >> 32 for number in numbers]


def _as_predictions(rows: dict[int, Floats]) -> Predictions:
    episode = np.repeat(list(rows), [len(one) for one in rows.values()])
    start, end, label, score = np.concatenate(list(rows.values())).T.copy()
    return Predictions(Segments(episode, label.astype(np.int64), start, end), score)
