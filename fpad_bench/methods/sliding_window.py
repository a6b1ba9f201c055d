"""Windows at several scales, scored by their cosine similarity to the supports. No training."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fpad_bench.methods.configs import Lengths, Positive, Share, Weight
from fpad_bench.methods.method import Method, MethodSettings
from fpad_bench.methods.parts.prototypes import Prototype, class_means
from fpad_bench.methods.parts.suppression import detections
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Task

_CANDIDATES = 3000


class Query(NamedTuple):
    """`sums[i]` adds up the rows before `edges[i]`."""

    sums: NDArray[np.float32]
    edges: Floats
    stride: float


class SlidingWindow(Method):
    class Settings(MethodSettings):
        scales: Lengths
        step: Positive
        scale_penalty: Weight
        nms: Share

    def encode_query(self, clip: Clip) -> Query:
        features, centres, stride = clip.features, clip.centres, clip.stride
        sums = np.pad(features, ((1, 0), (0, 0))).cumsum(axis=0, dtype=np.float64)
        edges = np.append(centres - stride / 2, centres[-1] + stride / 2)
        return Query(sums.astype(np.float32), edges.clip(0, clip.duration), stride)

    def encode_support(self, clip: Clip) -> Prototype:
        return Prototype(_unit(clip.features.mean(axis=0)), clip.duration)

    def detect(self, task: Task) -> Floats:
        settings, query = self.settings, task.query
        steps = len(query.sums) - 1
        classes, typical = class_means(task.supports)
        scales = np.array(settings.scales)
        widths = np.rint(np.outer(typical / query.stride, scales)).clip(1, steps).astype(np.int64)

        hops = np.maximum(np.rint(widths * settings.step), 1).astype(np.int64).ravel()
        counts = (steps - widths.ravel()) // hops + 1
        kind = np.repeat(np.arange(widths.size), counts)
        first = (np.arange(len(kind)) - (counts.cumsum() - counts)[kind]) * hops[kind]
        last = first + widths.ravel()[kind]
        label, scale = np.divmod(kind, len(scales))

        windows = _unit(query.sums[last] - query.sums[first])
        score = np.einsum("ij,ij->i", windows, _unit(classes)[label])
        score -= settings.scale_penalty * np.log(scales[scale]) ** 2
        best = np.argsort(-score, kind="stable")[:_CANDIDATES]
        segments = query.edges[np.column_stack([first[best], last[best]])]
        return detections(segments, label[best], score[best], settings.nms)


def _unit(vectors: NDArray) -> NDArray:
    norms = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return vectors / np.maximum(norms, 1e-12)[..., None]
