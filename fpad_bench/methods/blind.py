"""A baseline that looks at no frame: any method that cannot beat it has learned nothing.

It imagines the base instances on the query's own time axis, trusts those most that come from
videos of a like duration and are about as long as the supports, and offers each label the
segments that would hit the most of them. Without supports, every label gets the same segments.
"""

from functools import cache

import numpy as np

from fpad_bench.methods.configs import Count, Positive, Weight
from fpad_bench.methods.method import Method, MethodSettings, State
from fpad_bench.metrics.episodes import MOST_DETECTIONS
from fpad_bench.metrics.segments import Floats, tiou
from fpad_bench.protocol.views import Task, TrainingSet

# Durations and lengths are rounded to steps this wide in log, so that guesses can be shared.
_LOG_STEP = 0.2


class Blind(Method):
    class Settings(MethodSettings):
        imagined: Count
        jitter: Weight
        duration_bandwidth: Positive
        length_weight: Weight
        crowding: Weight

    test_settings = ("duration_bandwidth", "length_weight", "crowding")
    inputs = ()
    zero_shot = True
    pretrained_on = ()
    revision = 1
    description = "Guesses from the durations of the query and the supports. It sees no frame."
    citation = "This benchmark; see CITATION.cff"
    reproduction = False

    def train(self, data: TrainingSet) -> None:
        sizes = [len(video.labels) for video in data.videos]
        duration = np.repeat([video.clip.duration for video in data.videos], sizes)
        segments = np.concatenate([video.segments for video in data.videos])
        labels = np.concatenate([video.labels for video in data.videos])
        log_length = np.log(segments[:, 1] - segments[:, 0])
        class_mean = np.bincount(labels, log_length) / np.bincount(labels).clip(1)
        within = np.var(log_length - class_mean[labels])
        between = np.var(class_mean[labels])

        rng = np.random.default_rng(data.seed)
        rows = np.resize(rng.permutation(len(labels)), self.settings.imagined)
        start, end = (segments / duration[:, None])[rows].T
        shift = rng.normal(0, self.settings.jitter * (1 - end + start)).clip(-start, 1 - end)
        self.load_state(
            {
                "shares": np.column_stack([start + shift, end + shift]),
                "log_duration": np.log(duration[rows]),
                "neighbours": np.repeat(sizes, sizes)[rows],
                "log_length": np.array([log_length.mean(), within + 0.01, between + 0.01]),
            }
        )

    def state(self) -> State:
        return self._prior

    def load_state(self, state: State) -> None:
        self._prior = state
        start, end = state["shares"].T.astype(np.float32)
        self._hits = (tiou(start[:, None], end[:, None], start, end) >= 0.5).astype(np.float32)
        self._guesses = cache(self._guess)

    def detect(self, task: Task) -> Floats:
        duration, most = task.query.duration, max(MOST_DETECTIONS // len(task.supports), 1)
        rows = []
        for label, clips in enumerate(task.supports):
            length = sum(np.log(clip.duration) for clip in clips) / max(len(clips), 1)
            steps = (round(value / _LOG_STEP) * _LOG_STEP for value in (np.log(duration), length))
            chosen, hits = self._guesses(*steps, len(clips), most)
            segments = self._prior["shares"][chosen] * duration
            rows.append(np.column_stack([segments, np.full(len(hits), label), hits]))
        return np.concatenate(rows)

    def _guess(self, log_duration: float, log_length: float, shots: int, most: int) -> tuple:
        """Greedy cover of the imagined instances, and the hits that each guess can expect."""
        weight = self._weights(log_duration, log_length, shots).astype(np.float32)
        gain = self._hits @ weight
        chosen: list[int] = []
        hits = []
        while len(chosen) < most and gain.max() > 1e-6:
            best = int(gain.argmax())
            chosen.append(best)
            hits.append(gain[best])
            covered = np.flatnonzero(self._hits[best] * weight)
            gain -= weight[covered] @ self._hits[covered]
            weight[covered] = 0
        return np.array(chosen, np.int64), np.array(hits)

    def _weights(self, log_duration: float, log_length: float, shots: int) -> Floats:
        prior, settings = self._prior, self.settings
        mean, within, between = prior["log_length"]
        trust = between / (between + within / shots) if shots else 0.0
        lengths = np.log(np.diff(prior["shares"])[:, 0]) + log_duration
        for_class = (lengths - mean - trust * (log_length - mean)) ** 2
        for_class /= within + between * (1 - trust)
        likeness = np.minimum(((lengths - mean) ** 2 / (within + between) - for_class) / 2, 2)
        nearness = -(((prior["log_duration"] - log_duration) / settings.duration_bandwidth) ** 2)
        video = np.exp((nearness - nearness.max()) / 2)
        weight = video * np.exp(settings.length_weight * likeness)
        return (
            weight / prior["neighbours"] ** settings.crowding / (video / prior["neighbours"]).sum()
        )
