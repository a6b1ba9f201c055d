"""How much more a backbone gains on the classes that only it has seen: a difference of gains."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from fpad_bench.metrics.intervals import LEVEL, Estimate
from fpad_bench.metrics.segments import Floats

FEWEST_CLASSES = 2


class Gains(NamedTuple):
    """One backbone's AP minus another's on the same episodes, by class.

    Only the first has seen the classes of `seen`, and neither those of `unseen`. `replicates` are
    the difference in mAP over all the `novel` classes, when the query `videos` are resampled.
    """

    seen: dict[str, float]
    unseen: dict[str, float]
    novel: Sequence[str]
    replicates: Floats
    videos: int

    @property
    def has_both_kinds(self) -> bool:
        """Classes of one kind only have nothing to be set against."""
        return bool(self.seen and self.unseen)


class ExtraGain(NamedTuple):
    """`extra` is the mean gain `on_seen` classes minus the mean gain `on_unseen` ones."""

    on_seen: float
    on_unseen: float
    extra: Estimate


def extra_gain(comparisons: Sequence[Gains]) -> ExtraGain | None:
    """The estimate, or None if either kind has too few classes to show how much classes differ.

    Classes are set against those of the same comparison only, as scores depend on the split.
    """
    usable = [one for one in comparisons if one.has_both_kinds]
    seen = {name for one in usable for name in one.seen}
    unseen = {name for one in usable for name in one.unseen}
    if min(len(seen), len(unseen)) < FEWEST_CLASSES:
        return None
    rows = [
        (number, name, name in one.seen, gain)
        for number, one in enumerate(usable)
        for name, gain in (one.seen | one.unseen).items()
    ]
    comparison, names, is_seen, gains = map(np.array, zip(*rows, strict=True))
    together = comparison[:, None] == comparison
    centring = np.eye(len(rows)) - together / together.sum(axis=1)
    contrast = centring @ is_seen
    weights = contrast / (contrast @ contrast)
    of_class = np.unique(names)[:, None] == names

    # The spread between classes holds the chance in their videos, but not the part that classes
    # share, and few classes may agree by luck. So the videos set a least width.
    half = max(
        _class_half_width(gains, weights, centring - np.outer(contrast, weights), of_class),
        _video_half_width(usable, of_class @ weights),
    )
    value = float(weights @ gains)
    on_seen = float(weights[is_seen] @ gains[is_seen])
    return ExtraGain(on_seen, on_seen - value, Estimate(value, value - half, value + half))


def _class_half_width(
    gains: Floats, weights: Floats, to_residuals: Floats, of_class: NDArray[np.bool_]
) -> float:
    """Clustered by class, with Bell and McCaffrey's (2002) correction for few clusters.

    For one comparison, the variance is that of Welch's test.
    """
    projections = []
    for rows in of_class:
        values, vectors = np.linalg.eigh(to_residuals[np.ix_(rows, rows)])
        kept = values > 1e-9
        inverse_root = vectors[:, kept] / np.sqrt(values[kept]) @ vectors[:, kept].T
        projections.append(weights[rows] @ inverse_root @ to_residuals[rows])
    by_class = np.array(projections)
    products = by_class @ by_class.T
    freedom = np.trace(products) ** 2 / np.sum(products**2)
    return _quantile(freedom) * float(np.linalg.norm(by_class @ gains))


def _video_half_width(comparisons: Sequence[Gains], class_weights: Floats) -> float:
    """A mean over n classes varies a nth as much as one class does."""
    classes = len({name for one in comparisons for name in one.novel})
    variance = classes * np.mean([one.replicates for one in comparisons], axis=0).var(ddof=1)
    freedom = max(min(one.videos for one in comparisons) - 1, 1)
    return _quantile(freedom) * float(np.sqrt(variance) * np.linalg.norm(class_weights))


def _quantile(freedom: float) -> float:
    return float(stdtrit(freedom, (1 + LEVEL) / 2))
