"""Windows at several scales, scored by their cosine similarity to a class. No training."""

from typing import NamedTuple

import numpy as np

from fpad_bench.methods.configs import Lengths, Positive, Share, Weight
from fpad_bench.methods.method import Method, MethodSettings
from fpad_bench.methods.parts.prototypes import Prototype, class_means, unit
from fpad_bench.methods.parts.suppression import detections
from fpad_bench.metrics.episodes import MOST_DETECTIONS
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Features, Task

# With many class names, the few-shot tracks' cap would leave a class only a few detections.
_DETECTIONS_PER_CLASS = 40
_CANDIDATES_PER_DETECTION = 10
# So many values stay in the processor's cache between the steps that work on them.
_VALUES_AT_ONCE = 65_536


class Query(NamedTuple):
    """`sums[i]` adds up the rows before `edges[i]`."""

    sums: Features
    edges: Floats
    stride: float


class SlidingWindow(Method):
    class Settings(MethodSettings):
        scales: Lengths
        step: Positive
        scale_penalty: Weight
        nms: Share
        #: On the zero-shot track, this stands in for the supports' length.
        text_seconds: Positive

    zero_shot = True
    pretrained_on = ()
    revision = 2
    description = "Windows at several scales, scored by their cosine to the class. No training."
    citation = "This benchmark; see CITATION.cff"
    reproduction = False

    def encode_query(self, clip: Clip) -> Query:
        centres, stride = clip.centres, clip.stride
        edges = np.append(centres - stride / 2, centres[-1] + stride / 2)
        return Query(_running_sums(clip.features), edges.clip(0, clip.duration), stride)

    def encode_support(self, clip: Clip) -> Prototype:
        return Prototype(unit(clip.features.mean(axis=0)), clip.duration)

    def detect(self, task: Task) -> Floats:
        settings, query = self.settings, task.query
        steps = len(query.sums) - 1
        classes, typical = self._classes(task)
        scales = np.array(settings.scales)
        widths = np.rint(np.outer(typical / query.stride, scales)).clip(1, steps).astype(np.int64)

        hops = np.maximum(np.rint(widths * settings.step), 1).astype(np.int64).ravel()
        counts = (steps - widths.ravel()) // hops + 1
        kind = np.repeat(np.arange(widths.size), counts)
        first = (np.arange(len(kind)) - (counts.cumsum() - counts)[kind]) * hops[kind]
        last = first + widths.ravel()[kind]
        label, scale = np.divmod(kind, len(scales))

        cosines: dict[int, Features] = {}
        for width, hop in set(zip(widths.ravel().tolist(), hops.tolist(), strict=True)):
            kinds = np.flatnonzero(widths == width)
            rows = _window_cosines(query.sums, width, hop, classes[kinds // len(scales)])
            cosines.update(zip(kinds.tolist(), rows, strict=True))
        score = np.concatenate([cosines[one] for one in range(widths.size)])
        score -= settings.scale_penalty * np.log(scales[scale]) ** 2
        by_name = len(classes) if task.class_vectors is not None else 0
        most = max(MOST_DETECTIONS, _DETECTIONS_PER_CLASS * by_name)
        best = np.argsort(-score, kind="stable")[: _CANDIDATES_PER_DETECTION * most]
        segments = query.edges[np.column_stack([first[best], last[best]])]
        return detections(segments, label[best], score[best], settings.nms, most)

    def _classes(self, task: Task) -> tuple[Features, Floats]:
        """Each class's unit direction, and its typical length."""
        if task.class_vectors is None:
            directions, typical = class_means(task.supports)
        else:
            directions = task.class_vectors
            typical = np.full(len(directions), self.settings.text_seconds)
        return unit(directions), typical


def _running_sums(rows: Features) -> Features:
    sums, total = np.zeros((len(rows) + 1, rows.shape[1]), np.float32), np.zeros(rows.shape[1])
    # On wide rows, this loop is several times as fast as `cumsum`, and needs no float64 copy.
    for index, row in enumerate(rows, 1):
        total += row
        sums[index] = total
    return sums


def _window_cosines(sums: Features, width: int, hop: int, classes: Features) -> Features:
    """[classes, windows], for windows of `width` rows that start `hop` rows apart."""
    starts, ends = sums[:-width:hop], sums[width::hop]
    size = max(_VALUES_AT_ONCE // sums.shape[1], 1)
    blocks = (slice(at, at + size) for at in range(0, len(starts), size))
    windows = (unit(ends[block] - starts[block]) for block in blocks)
    return np.hstack([np.einsum("ij,kj->ki", some, classes) for some in windows])
