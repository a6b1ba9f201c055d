"""An outside detector's class-agnostic proposals, labelled by their cosine to each class."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fpad_bench.common.errors import UserError
from fpad_bench.methods.configs import Count, Positive, Share
from fpad_bench.methods.method import Declaration, Method, MethodSettings, ProposalFile
from fpad_bench.methods.parts.prototypes import unit
from fpad_bench.methods.parts.suppression import suppress
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip, Features, Task


class Query(NamedTuple):
    """A product of `directions` with a class's unit vector is each proposal's mixed cosine."""

    proposals: Floats
    directions: Features


class Proposals(Method):
    class Settings(MethodSettings, kw_only=True):
        file: str = ""
        name: str = ""
        revision: Count = 1
        pretrained_on: list[str] | str | None = None
        trained: bool = True
        most: Count
        nms: Share
        context: Share
        temperature: Positive

    # The entry has the last three as fields of its own, and the file counts by its content.
    private_settings = ("file", "name", "revision", "pretrained_on")
    zero_shot = True
    revision = 1
    description = "An outside detector's proposals, labelled by their cosine to the class."

    @classmethod
    def declare(cls, settings: Any) -> Declaration:
        if not (settings.file and settings.name.strip()):
            raise UserError(
                "proposals needs your detector's file and a name for it, as in "
                "--set file=proposals.json --set name=actionformer. See docs/own-detector.md."
            )
        name, file = settings.name.strip(), ProposalFile(settings.file, settings.trained)
        return Declaration(False, settings.pretrained_on, name, settings.revision, file)

    def encode_query(self, clip: Clip) -> Query:
        if clip.proposals is None:
            raise UserError("There are no proposals for this video.")
        settings, rows, features = self.settings, clip.proposals, clip.features
        rows = rows[suppress(rows[:, :2], rows[:, 2], settings.nms, settings.most)]
        own = unit(_sums(features, clip.centres, rows[:, 0], rows[:, 1]))
        whole = unit(features.mean(axis=0))
        return Query(rows, (1 - settings.context) * own + settings.context * whole)

    def encode_support(self, clip: Clip) -> Features:
        return unit(clip.features.mean(axis=0))

    def detect(self, task: Task) -> Floats:
        (rows, directions), classes = task.query, _classes(task.supports, task.class_vectors)
        weights = np.exp((directions @ classes.T - 1) / self.settings.temperature)
        # A softmax over one class would be 1 whatever the video shows.
        if len(classes) > 1:
            weights /= weights.sum(axis=1, keepdims=True)
        row, label = np.indices(weights.shape).reshape(2, -1)
        return np.column_stack([rows[row, :2], label, rows[row, 2] * weights.ravel()])


def _classes(supports: Sequence[Sequence[Features]], vectors: Features | None) -> Floats:
    return unit(np.mean(supports, axis=1) if vectors is None else vectors).astype(np.float64)


def _sums(features: Features, centres: Floats, start: Floats, end: Floats) -> Floats:
    """Of the rows that are centred in each segment, or else the nearest row."""
    low, high = centres.searchsorted(start), centres.searchsorted(end, "right")
    nearest = ((centres[1:] + centres[:-1]) / 2).searchsorted((start + end) / 2)
    low, high = np.where(low < high, (low, high), (nearest, nearest + 1))
    sums = np.zeros((len(features) + 1, features.shape[1]))
    features.cumsum(axis=0, dtype=np.float64, out=sums[1:])
    return sums[high] - sums[low]
