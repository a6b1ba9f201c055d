"""Finding result files, and sorting them into what may be compared."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import numpy as np

from fpad_bench.common.documents import read_json
from fpad_bench.common.errors import UserError
from fpad_bench.common.files import read_bytes
from fpad_bench.common.hashing import digest
from fpad_bench.metrics.intervals import Sample
from fpad_bench.results.analysis import TIOU, Assessment
from fpad_bench.results.result import FORMAT, Features, MethodInfo, Result, Run, load_result

METRICS = ("pooled", "episode")
K = TypeVar("K", bound=Hashable)
T = TypeVar("T")


class Cell(NamedTuple):
    split: str
    shots: int
    seed: int


class Setting(NamedTuple):
    """What must be equal for any comparison. Real test results sort first."""

    synthetic: bool
    development: bool
    self_reported: bool
    dataset: str
    protocol_version: int
    ways: int
    episodes: int
    negatives: int

    @classmethod
    def of(cls, result: Result) -> "Setting":
        episodes = result.episodes
        kinds = result.synthetic, episodes.queries == "training", result.origin != "harness"
        counts = episodes.ways, episodes.count, episodes.negatives
        return cls(*kinds, result.dataset, result.protocol_version, *counts)

    def describe(self, features: str) -> str:
        kind = "development" if self.development else "test"
        return (
            f"{self.dataset}{' (synthetic)' * self.synthetic}, {features}, {self.ways}-way, "
            f"{self.episodes:,} {kind} episodes"
            + f" and {self.negatives:,} negatives" * bool(self.negatives)
            + f", protocol {self.protocol_version}"
            + ", self-reported" * self.self_reported
        )


@dataclass(eq=False)
class Entry:
    """One method, with one code and one set of settings. A `blind` one sees no content."""

    method: MethodInfo
    blind: bool
    label: str
    has_namesake: bool = False
    runs: dict[Cell, Run] = field(default_factory=dict)

    def varies(self, others: Iterable["Entry"]) -> bool:
        """Whether it is one of `others` with more settings changed."""
        changed = self.method.changed_settings.items()
        kin = (other.method for other in others if other.method.name == self.method.name)
        return any(method.changed_settings.items() < changed for method in kin)

    def results(self, cells: Iterable[Cell]) -> list[Result]:
        return [self.runs[cell].result for cell in sorted(cells)]


@dataclass(eq=False)
class Track:
    """Entries on the same features, where a cell means the same episodes for all of them."""

    setting: Setting
    features: Features | None
    edition: str = ""
    runs: list[Run] = field(default_factory=list)
    facts: dict[object, object] = field(default_factory=dict)

    @property
    def features_name(self) -> str:
        return (self.features.name if self.features else "none") + self.edition

    @property
    def title(self) -> str:
        return self.setting.describe(f"features: {self.features_name}")

    @cached_property
    def entries(self) -> list[Entry]:
        """Of several results for one cell, the newest."""
        entries: dict[str, Entry] = {}
        for run in sorted(self.runs, key=lambda run: (run.result.created, run.result.id)):
            method = run.result.method
            fresh = Entry(method, is_blind(run.result), label_of(method))
            entries.setdefault(identity(method), fresh).runs[cell_of(run.result)] = run
        namesakes = Counter(entry.label for entry in entries.values())
        for code, entry in entries.items():
            entry.has_namesake = namesakes[entry.label] > 1
            entry.label += f" #{code[:6]}" * entry.has_namesake
        return sorted(entries.values(), key=lambda entry: (not entry.blind, entry.label))


def find_runs(places: Sequence[str | Path]) -> list[Run]:
    """Results in these files and folders. Other JSON in a folder is passed over."""
    paths: dict[Path, Path] = {}
    for place in map(Path, places):
        found = filter(_is_result, sorted(place.rglob("[!.]*.json"))) if place.is_dir() else [place]
        paths |= {path.resolve(): path for path in found}
    if not paths:
        names = ", ".join(map(str, places))
        raise UserError(f"No result files in {names}. `run` and `sweep` write them.")
    return [Run(_checked(path), path) for path in paths.values()]


def _is_result(path: Path) -> bool:
    """A damaged result counts as one, so that it is refused rather than left out."""
    if f'"{FORMAT}"'.encode() not in read_bytes(path):
        return path.with_suffix(".npz").exists() and not path.stat().st_size
    content = read_json(path, object)
    return isinstance(content, dict) and content.get("format") == FORMAT


def _checked(path: Path) -> Result:
    result = load_result(path)
    for scores in msgspec.structs.astuple(result.metrics):
        lengths = {len(row) for row in (scores.map, *scores.per_class.values())}
        if TIOU not in scores.tiou or not scores.per_class or lengths != {len(scores.tiou)}:
            raise UserError(f"{path}: its metrics are incomplete. Run it again.")
    return result


def tracks_of(runs: Iterable[Run]) -> list[Track]:
    """A blind result joins every track whose episodes it shares."""
    tracks: list[Track] = []
    for run in sorted(runs, key=lambda run: _order(run.result)):
        result, facts = run.result, _facts(run.result)
        homes = [track for track in tracks if _fits(result, facts, track)]
        homes = homes if is_blind(result) else homes[:1]
        if not any(track.setting == Setting.of(result) for track in homes):
            tracks.append(Track(Setting.of(result), result.features))
            homes.append(tracks[-1])
        for track in homes:
            track.runs.append(run)
            track.facts = facts | track.facts
    for namesakes in grouped(tracks, lambda track: track.title).values():
        for number, track in enumerate(namesakes, 1):
            missing = track.facts["missing"]
            track.edition = f" #{number}" * (len(namesakes) > 1)
            track.edition += f" ({missing} videos missing)" * bool(missing)
    return sorted(tracks, key=_shown_first)


def _shown_first(track: Track) -> tuple[object, ...]:
    """Real data first, and within it the tracks that have more than blind."""
    return track.setting.synthetic, track.features is None, track.setting, track.features_name


def _order(result: Result) -> tuple[object, ...]:
    return is_blind(result), result.episodes.missing_videos, result.created, result.id


def _facts(result: Result) -> dict[object, object]:
    return {
        "missing": result.episodes.missing_videos,
        ("classes", result.split.name): (result.split.base, result.split.novel),
        cell_of(result): result.episodes.fingerprint,
    }


def _fits(result: Result, facts: dict[object, object], track: Track) -> bool:
    conflicts = {name for name, value in facts.items() if track.facts.get(name, value) != value}
    if not is_blind(result):
        same = (track.setting, _content(track.features))
        return same == (Setting.of(result), _content(result.features)) and not conflicts
    if cell_of(result) in track.facts:
        conflicts.discard("missing")
    return track.setting._replace(self_reported=False) == Setting.of(result) and not conflicts


def _content(features: Features | None) -> object:
    return features and (features.hash or features.name, features.backbone, features.pretrained_on)


def is_blind(result: Result) -> bool:
    return result.features is None


def cell_of(result: Result) -> Cell:
    return Cell(result.split.name, result.episodes.shots, result.episodes.seed)


def identity(method: MethodInfo, but: str = "") -> str:
    """Over code and settings. `train_shots` may follow the shots, so only a change to it counts."""
    changed = {name: value for name, value in method.changed_settings.items() if name != but}
    settings = {k: value for k, value in method.settings.items() if k not in (but, "train_shots")}
    return digest([method.name, method.code_hash, settings, changed])


def label_of(method: MethodInfo, but: str = "") -> str:
    changed = [f"{name}={value}" for name, value in method.changed_settings.items() if name != but]
    return method.name + f" ({', '.join(changed)})" * bool(changed)


def leakage_status(results: Sequence[Result]) -> str:
    """The worst of them."""
    statuses = {result.leakage.status for result in results}
    if worst := [status for status in ("overlapping", "unknown") if status in statuses]:
        return worst[0]
    weakest = min(results, key=lambda one: (not one.leakage.unreviewed, one.leakage.level))
    return weakest.leakage.label


def map_of(result: Result | Assessment, metric: str, average: bool = False) -> float:
    scores = getattr(result.metrics, metric)
    return scores.average_map if average else scores.at(TIOU)


def class_aps(result: Result, metric: str) -> dict[str, float]:
    scores = getattr(result.metrics, metric)
    return {name: row[scores.tiou.index(TIOU)] for name, row in scores.per_class.items()}


def sample_of(results: Sequence[Result | Assessment], metric: str) -> Sample:
    return Sample(
        np.array([map_of(result, metric) for result in results]),
        np.array([result.analysis.replicates(metric) for result in results]),
        min(result.analysis.videos for result in results),
    )


def by_split(results: Iterable[Result]) -> list[list[Result]]:
    return list(grouped(results, lambda result: result.split.name).values())


def grouped(items: Iterable[T], by: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(by(item), []).append(item)
    return groups


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:80] or "unnamed"
