"""What `dense` knows of an episode's classes, from their supports or from their names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from fpad_bench.methods.dense.heads import Heads
from fpad_bench.methods.dense.search import Search
from fpad_bench.methods.dense.supports import Look, Support, look_of
from fpad_bench.methods.dense.trunk import DenseTrunk
from fpad_bench.methods.parts.prototypes import unit
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Features, Task

# In a class's expected length, the mean of all classes counts as this many supports.
_PRIOR_SHOTS = 2 / 3


class Classes(NamedTuple):
    #: [ways, width], to compare with proposals.
    directions: Features
    #: The log of the length to expect of each class's instances.
    log_seconds: Floats
    #: What the Locator is shown of each class, if anything.
    looks: Sequence[Look | None]


def classes_of(task: Task, trunk: DenseTrunk, heads: Heads) -> Classes:
    if task.class_vectors is not None:
        return _named(task.class_vectors, task.query, trunk, heads)
    return _shown(task.supports, trunk, heads.base_log_seconds.item())


def _shown(supports: list[list[Support]], trunk: DenseTrunk, base: float) -> Classes:
    settings, ways = trunk.settings, len(supports)
    directions = unit(np.array([sum(one.direction for one in own) for own in supports]))
    log_seconds = np.full(ways, base)
    if "length" not in settings.without:
        logs = np.array([np.log([one.duration for one in own]).mean() for own in supports])
        log_seconds = expected_log_seconds(logs, np.array([*map(len, supports)]), base)
    if "support_cues" in settings.without:
        return Classes(directions, log_seconds, [None] * ways)
    return Classes(directions, log_seconds, [look_of(own, settings) for own in supports])


def _named(vectors: Features, query: Search, trunk: DenseTrunk, heads: Heads) -> Classes:
    # What all names share, such as being text, says nothing about a class.
    rows = torch.tensor(vectors, dtype=torch.float32) - heads.usual_name.cpu()
    reduction = trunk.reader.reduction
    rows = rows if reduction is None else rows @ reduction
    directions = trunk.comparable((rows @ trunk.whitening.cpu()).numpy())
    # A name gives no length, so a first search of the query must.
    start, end, score, *_ = query.proposals(heads.base_log_seconds.item())
    found = np.average(np.log(end - start), weights=score**2)
    return Classes(directions, np.full(len(vectors), found), [None] * len(vectors))


def expected_log_seconds(of_supports: NDArray, shots: NDArray, of_base: float) -> Floats:
    """A few supports are a poor guide, so each class is drawn to the mean of all that is known."""
    usual = (of_supports.sum() + of_base) / (len(of_supports) + 1)
    return usual + shots / (shots + _PRIOR_SHOTS) * (of_supports - usual)
