"""A stored run, with the outcome of each of its detections and instances."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from fpad_bench.common.errors import UserError, examples
from fpad_bench.metrics.episodes import MatchedEpisodes, match_episodes
from fpad_bench.metrics.error_kinds import KINDS, depths, kinds_of
from fpad_bench.metrics.matching import Hits
from fpad_bench.metrics.scores import THRESHOLDS
from fpad_bench.metrics.segments import Floats, Indices
from fpad_bench.protocol.episodes import fingerprint_of
from fpad_bench.report.page.commands import commands_for
from fpad_bench.results.analysis import TIOU
from fpad_bench.results.files import find_runs
from fpad_bench.results.record import Record, load_record
from fpad_bench.results.result import Result, Run

#: An instance is hit by a top detection, only by one further down, or by none.
OUTCOMES = ("correct", "low_score", "missed")
COUNTED = (*KINDS, *OUTCOMES[1:])
_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Judged:
    """A class's top detections are its best over all episodes, as many as it has instances."""

    result: Result
    record: Record

    @cached_property
    def matched(self) -> MatchedEpisodes:
        return match_episodes(self.record.offered, self.record.truth, self.record.predictions)

    @cached_property
    def found_class(self) -> Indices:
        return self.record.offered[self.matched.found.video, self.matched.found.label]

    @cached_property
    def truth_class(self) -> Indices:
        return self.record.offered[self.record.truth.video, self.record.truth.label]

    @cached_property
    def instances(self) -> Indices:
        return np.bincount(self.truth_class, minlength=len(self.record.classes))

    @cached_property
    def is_scored(self) -> NDArray[np.bool_]:
        """Of each class: a track may offer base classes too, but only novel ones rank."""
        return np.isin(self.record.classes, self.result.split.novel) & (self.instances > 0)

    @cached_property
    def class_scores(self) -> Floats:
        """Each class's pooled AP, averaged over the thresholds that rank."""
        thresholds = [THRESHOLDS.index(tiou) for tiou in self.result.ranking_tiou]
        return self.matched.pooled_ap(len(self.record.classes))[:, thresholds].mean(axis=1)

    @cached_property
    def depth(self) -> Floats:
        return depths(self.matched)

    @property
    def is_top(self) -> NDArray[np.bool_]:
        return self.depth <= 1

    @cached_property
    def kinds(self) -> dict[float, Indices]:
        """By threshold, each detection's place in KINDS."""
        tious = sorted({TIOU, *self.result.ranking_tiou})
        rows, thresholds = np.arange(len(self.found_class)), [*map(THRESHOLDS.index, tious)]
        return dict(zip(tious, kinds_of(self.matched, rows, thresholds), strict=True))

    @cached_property
    def outcome(self) -> Indices:
        """Each instance's place in OUTCOMES."""
        hits, outcome = self.hits_at(TIOU), np.full(len(self.truth_class), OUTCOMES.index("missed"))
        outcome[hits.truth] = ~self.is_top[hits.found]
        return outcome

    def hits_at(self, tiou: float) -> Hits:
        """As if `tiou` were the only threshold."""
        hits = self.matched.hits
        own = hits.threshold == THRESHOLDS.index(tiou)
        return Hits(np.zeros(own.sum(), np.int64), hits.truth[own], hits.found[own])

    def counts(self, of_found: Indices, of_truth: Indices, groups: int) -> Indices:
        """[group, COUNTED], given the group of each detection and of each instance."""
        top, lost = self.is_top, self.outcome > 0
        group = np.concatenate([of_found[top], of_truth[lost]])
        column = np.concatenate([self.kinds[TIOU][top], len(KINDS) - 1 + self.outcome[lost]])
        flat = np.bincount(group * len(COUNTED) + column, minlength=groups * len(COUNTED))
        return flat.reshape(groups, -1)


def judge(*places: str | Path | Run) -> dict[str, Judged]:
    """One run or two, by names that tell them apart."""
    runs = [place if isinstance(place, Run) else _only_run(Path(place)) for place in places]
    (first, path), *others = runs
    for other, other_path in others:
        if other.episodes.fingerprint != first.episodes.fingerprint:
            raise UserError(
                f"{path} and {other_path} are of different episodes ({_differences(first, other)})."
                " Run both with the same options, or inspect each alone."
            )
        if other.id == first.id:
            raise UserError(f"{path} and {other_path} are the same run. Give it once.")
    names = [_name(run.result) for run in runs]
    if len(set(names)) < len(names):
        names = [f"{names[0]} ({run.result.id[:12]})" for run in runs]
    return dict(zip(names, map(_judged, runs), strict=True))


def _only_run(place: Path) -> Run:
    runs = find_runs(place.with_suffix(".json") if place.suffix == ".npz" else place)
    if runs[1:]:
        paths = examples((run.path for run in runs), 3)
        raise UserError(f"{place} holds {len(runs):,} results. Give one of them: {paths}.")
    return runs[0]


def _judged(run: Run) -> Judged:
    result, predictions = run.result, run.path.with_suffix(".npz")
    if not predictions.exists():
        commands = "\n  ".join(commands_for([result]))
        raise UserError(
            f"{run.path}: its predictions, {predictions.name}, are not in its folder. Published "
            f"results come without them. Make the run again, and inspect the new result:\n"
            f"  {commands}"
        )
    judged = Judged(result, load_record(run.path))
    fingerprint = fingerprint_of(judged.record.hashes, result.protocol_version)
    if fingerprint != result.episodes.fingerprint:
        raise UserError(f"{predictions}: holds other episodes than {run.path.name}.")
    score = judged.class_scores[judged.is_scored].mean()
    if abs(score - result.score) > _TOLERANCE:
        raise UserError(
            f"{predictions}: these predictions score {score:.3%}, but {run.path.name} says "
            f"{result.score:.3%}. One of the two files was changed. Make the run again."
        )
    return judged


def _name(result: Result) -> str:
    changes = (f"{name}={value}" for name, value in result.method.changed_settings.items())
    return " ".join([result.method.name, *changes])


def _differences(*results: Result) -> str:
    spec = "track", "ways", "shots", "seed", "count", "negatives", "queries"
    first, second = (
        {"data set": one.dataset, "split": one.split.name}
        | {name: getattr(one.episodes, name) for name in spec}
        for one in results
    )
    differing = [name for name in first if first[name] != second[name]]
    named = (f"{name}: {first[name]} and {second[name]}" for name in differing)
    return "; ".join(named) or "their classes, annotations, supports or videos at hand differ"
