"""Clips that hold precomputed features."""

import math
from collections.abc import Collection
from functools import partial

from fpad_bench.common.hashing import digest
from fpad_bench.data.dataset import Dataset
from fpad_bench.data.features.store import FeatureSet
from fpad_bench.protocol.sources.base import Source
from fpad_bench.protocol.views import Clip, Rows


class FeatureSource(Source):
    def __init__(self, dataset: Dataset, features: FeatureSet) -> None:
        super().__init__(dataset)
        self._features = features

    def has(self, video: str) -> bool:
        return self._features.has(video)

    def digest(self, videos: Collection[str]) -> str:
        return digest([super().digest(videos), self._features.digest(sorted(videos))])

    def contents(self, videos: Collection[str]) -> dict[str, str]:
        return self._features.content_hashes(videos)

    def duration(self, video: str) -> float:
        return self._features.duration(video)

    def whole(self, video: str) -> Clip:
        return self._clip(video, 0, self.duration(video), slice(0, None))

    def part(self, video: str, start: float, end: float) -> Clip | None:
        # A row whose window reaches across a cut has seen the other side.
        stride, window = self._features.grid(video)
        low = math.ceil(start / stride - 1e-9)
        high = None if end == math.inf else max(math.floor((end - window) / stride + 1e-9) + 1, 0)
        rows, end = slice(low, high), min(end, self.duration(video))
        if start >= end or not range(self._features.shape(video)[0])[rows]:
            return None
        return self._clip(video, start, end, rows)

    def _clip(self, video: str, start: float, end: float, rows: slice) -> Clip:
        stride, window = self._features.grid(video)
        first = rows.start * stride + window / 2 - start
        return Clip(end - start, partial(self._rows, video, rows, first, stride))

    def _rows(self, video: str, rows: slice, first: float, stride: float) -> Rows:
        return Rows(self._features.rows(video)[rows], first, stride)


class BlindSource(FeatureSource):
    """The videos that have features, without the features: the episodes that other methods get."""

    def _clip(self, video: str, start: float, end: float, rows: slice) -> Clip:
        return Clip(end - start)
