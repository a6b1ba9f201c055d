"""One figure that a table can show of a result: a kind of mAP, at some tIoU thresholds."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from fpad_bench.common.errors import UserError
from fpad_bench.metrics.intervals import Sample
from fpad_bench.metrics.kinds import METRICS
from fpad_bench.metrics.scores import THRESHOLDS, Scores
from fpad_bench.report.grouping import by_split
from fpad_bench.report.tables import Score
from fpad_bench.results.analysis import REPLICATED, TIOU, Assessment
from fpad_bench.results.conditions import AVERAGES, tiou_name
from fpad_bench.results.result import Result

# Stored tables call the average over these "avg" alone.
_PLAIN_AVERAGE = THRESHOLDS[THRESHOLDS.index(0.5) :]


class Metric(NamedTuple):
    """mAP of a declared kind, averaged over `tiou`."""

    kind: str
    tiou: tuple[float, ...] = (TIOU,)

    @property
    def thresholds(self) -> str:
        return tiou_name(self.tiou)

    @property
    def heading(self) -> str:
        return f"{self.kind} mAP@{self.thresholds}"

    @property
    def column(self) -> str:
        if self.tiou == _PLAIN_AVERAGE:
            return f"{self.kind} avg"
        return f"{self.kind} {'avg ' if len(self.tiou) > 1 else '@'}{self.thresholds}"

    def scores(self, result: Result | Assessment) -> Scores | None:
        return result.metrics.named.get(self.kind)

    def of(self, result: Result | Assessment) -> float:
        scores = result.metrics[self.kind]
        return fmean(map(scores.at, self.tiou))

    def by_class(self, result: Result) -> dict[str, float]:
        scores = result.metrics[self.kind]
        places = [scores.tiou.index(one) for one in self.tiou]
        return {name: fmean(row[at] for at in places) for name, row in scores.per_class.items()}

    def spread(self, results: Sequence[Result]) -> Score | None:
        """Over the splits' means, or over the seeds of a single split. None if one lacks it."""
        if not all(map(self.scores, results)):
            return None
        values = [list(map(self.of, own)) for own in by_split(results)]
        return Score.of(values[0] if len(values) == 1 else map(fmean, values))

    def sample(self, results: Sequence[Result | Assessment]) -> Sample:
        """For POOLED, EPISODE and the metric that ranks: a result keeps their replicates."""
        kept = self.kind if self.tiou == (TIOU,) and self.kind in REPLICATED else "ranked"
        return Sample(
            np.array([self.of(result) for result in results]),
            np.array([result.analysis.replicates(kept) for result in results]),
            min(result.analysis.videos for result in results),
        )


POOLED, EPISODE = Metric("pooled"), Metric("episode")


def metric_named(name: str) -> Metric:
    """As in `pooled`, `episode@0.7` or `pooled@0.3:0.7`. Without a threshold, it is 0.5."""
    kind, _, thresholds = name.lower().replace(" ", "").partition("@")
    choices = [*AVERAGES, *((one,) for one in THRESHOLDS)]
    for metric in (Metric(kind, tiou) for tiou in choices if kind in METRICS):
        if metric.thresholds == (thresholds or "0.5"):
            return metric
    raise UserError(
        f"There is no metric {name!r}. Write one of {', '.join(METRICS)}, and after it @ and one "
        f"of {', '.join(map(tiou_name, choices))}."
    )
