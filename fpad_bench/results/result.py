"""The result file: one JSON document a run."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from fpad_bench.common.documents import read_document
from fpad_bench.common.hashing import digest
from fpad_bench.metrics.episodes import Metrics
from fpad_bench.protocol.episodes import EpisodeSpec
from fpad_bench.protocol.leakage import Leakage, derived_leakage
from fpad_bench.protocol.tracks import find_track
from fpad_bench.results.analysis import Analysis

FORMAT = "fpad_bench/result"
FORMAT_VERSION = 3
#: What version 1 of results and saved models called `fpad` was not the paper's model.
RENAMED_SINCE_VERSION_1 = {"fpad": "fpad-plus"}
_BUILT_INTO_VERSION_2 = {
    "blind",
    "sliding-window",
    "matching-network",
    "cdc",
    "fpad",
    "fpad-plus",
    "dense",
}


class MethodInfo(msgspec.Struct, frozen=True, kw_only=True):
    """`changed_settings` are those of `settings` that differ from the method's config.

    `address` is what `run --model` takes to run it again. `pretrained_on` is the lineage of its own
    weights and of any text encoder. Unless it is `repeatable`, another run gives other answers.
    """

    name: str
    revision: int | None = None
    address: str = ""
    description: str = ""
    citation: str = ""
    reproduction: bool = False
    settings: dict[str, Any] = {}
    changed_settings: dict[str, Any] = {}
    code_hash: str | None = None
    uses_text: bool = False
    pretrained_on: list[str] = []
    repeatable: bool = True

    def identity(self, but: str = "") -> str:
        """Equal for the runs of one board entry, apart from the setting `but`."""
        version = self.code_hash if self.revision is None else self.revision
        changed = {name: value for name, value in self.changed_settings.items() if name != but}
        # `train_shots` may follow the shots, so only a change to it counts.
        kept = {name: v for name, v in self.settings.items() if name not in (but, "train_shots")}
        return digest([self.name, version, self.uses_text, kept, changed])


class SplitInfo(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    hash: str
    base: list[str]
    novel: list[str]


class EpisodeInfo(EpisodeSpec, frozen=True, kw_only=True):
    """`changed_episodes` differ from those of the full set, because of the `missing_videos`."""

    fingerprint: str
    missing_videos: int = 0
    changed_episodes: int = 0
    supports: Literal["ucf101"] | msgspec.UnsetType = msgspec.UNSET


class Features(msgspec.Struct, frozen=True, kw_only=True):
    """What the method saw. `hash` covers the content, and `pretrained_on` is the lineage."""

    name: str
    backbone: str
    pretrained_on: list[str]
    width: int | None = None
    hash: str | None = None


#: For a method that reads the frames itself, and so has no lineage but its own.
FRAMES = Features(name="video frames", backbone="no backbone", pretrained_on=[])


class TrainingInfo(msgspec.Struct, frozen=True, kw_only=True):
    """The base-class annotations that could be trained on.

    `lost` counts, by class, the instances that went with the time of other classes. Under transfer,
    they are those of another `dataset`, whose classes `left_out` overlap the novel ones named.
    """

    hash: str
    instances: int
    lost: dict[str, int] = {}
    dataset: str | None = None
    left_out: dict[str, list[str]] = {}


class Times(msgspec.Struct, frozen=True, kw_only=True):
    """Wall-clock seconds. With `model_reused`, `training` is the time to load the model."""

    training: float
    testing: float
    model_reused: bool
    device: str


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """A run's scores and all that they depend on. Its predictions lie beside it, as `.npz`."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    protocol_version: int
    id: str
    #: A hash of all that was known before the run. By it, a sweep finds what it has done.
    plan_id: str | None = None
    #: A hash of the data, code and predictions. `id` follows from it and from the fields below.
    inputs_hash: str | None = None
    origin: Literal["harness", "self-reported"]
    created: str
    dataset: str
    synthetic: bool
    method: MethodInfo
    split: SplitInfo
    episodes: EpisodeInfo
    features: Features | None
    leakage: Leakage
    #: What a file of an earlier release says, where today's rules give a stricter `leakage`.
    stored_leakage: Leakage | None = None
    training: TrainingInfo | None = None
    #: For a user's method: a hash of each file that it imported or opened, and the version of each
    #: library that it imported.
    files_read: dict[str, str] = {}
    libraries: dict[str, str] = {}
    #: Totals of what the method counted in its answers, such as tokens.
    usage: dict[str, int] = {}
    versions: dict[str, str]
    times: Times | None
    metrics: Metrics
    analysis: Analysis

    @property
    def track(self) -> str:
        """The name of the track whose boards it belongs on, or "custom"."""
        return self.episodes.board_track

    @property
    def entry(self) -> str:
        """Equal for runs that may be averaged: one method, on the same data and kind of episode."""
        spec, features = self.episodes, self.features and (self.features.name, self.features.hash)
        sizes = spec.shots and (spec.ways, spec.count, spec.negatives)
        episodes = self.protocol_version, spec.track, spec.queries, sizes, spec.supports or None
        return digest([self.method.identity(), self.origin, self.dataset, features, episodes])

    @property
    def data_facts(self) -> dict[object, object]:
        """What two results must not contradict each other in, if they are of the same data."""
        split, spec = self.split, self.episodes
        facts: dict[object, object] = {
            "missing": spec.missing_videos,
            ("classes", split.name): (sorted(split.base), sorted(split.novel)),
            (split.name, spec.shots, spec.seed): spec.fingerprint,
        }
        if self.training:
            facts["base data", split.name] = self.training.hash
        return facts

    @property
    def lineage(self) -> list[str]:
        """All that anything in the run was pretrained on."""
        return lineage_of(self.method, self.features)

    def derived_leakage(self) -> Leakage:
        return derived_leakage(self.leakage, self.dataset, self.split.novel, self.lineage)

    @property
    def ranking_tiou(self) -> tuple[float, ...]:
        return find_track(self.episodes.track).ranking_tiou(self.dataset)

    @property
    def score(self) -> float:
        """The figure that its track ranks by."""
        return self.metrics.pooled.mean_over(self.ranking_tiou)

    def _repr_html_(self) -> str:
        from fpad_bench.results.summary import summary_html

        return summary_html(self)


def contradictions(facts: dict[object, object], known: dict[object, object]) -> set[object]:
    """The names of a result's `data_facts` that are known to have another value."""
    return {name for name, value in facts.items() if known.get(name, value) != value}


def lineage_of(method: MethodInfo, features: Features | None) -> list[str]:
    return list(
        dict.fromkeys([*(features.pretrained_on if features else ()), *method.pretrained_on])
    )


def result_id(
    inputs_hash: str,
    dataset: str,
    method: MethodInfo,
    split: SplitInfo,
    episodes: EpisodeInfo,
    features: Features | None,
    leakage: Leakage,
    training: TrainingInfo | None,
    origin: str,
    synthetic: bool,
) -> str:
    """Over named fields only, so that a later format with more of them can still check it."""
    covered = [
        (split, "name hash base novel"),
        (episodes, "track ways shots seed count negatives queries fingerprint"),
        (features, "name backbone pretrained_on hash"),
        (leakage, "status level overlapping relations"),
        (training, "hash"),
    ]
    parts = [part and [getattr(part, name) for name in names.split()] for part, names in covered]
    if episodes.missing_videos or episodes.changed_episodes:
        parts.append([episodes.missing_videos, episodes.changed_episodes])
    return digest([inputs_hash, dataset, origin, synthetic, method.identity(), parts])


def id_of(result: Result) -> str:
    """The id that a result of format 2 or later must have."""
    parts = result.method, result.split, result.episodes, result.features
    leakage = result.stored_leakage or result.leakage
    kind = result.origin, result.synthetic
    return result_id(
        result.inputs_hash or "", result.dataset, *parts, leakage, result.training, *kind
    )


def result_path(
    out: Path, dataset: str, split: str, method: str, shots: int, seed: int, run_id: str
) -> Path:
    """Named by its hash, so that only the same run can ever replace a result."""
    names = (dataset, split, f"{method[-60:]}-{shots}shot-seed{seed}-{run_id[:12]}")
    dataset, split, stem = (re.sub(r"[^\w-]", "_", name) for name in names)
    return out.expanduser() / dataset / split / f"{stem}.json"


def load_result(path: str | Path) -> Result:
    """Read the result file at `path`, of this release or of an earlier one."""
    result = read_document(Path(path).expanduser(), Result, FORMAT, FORMAT_VERSION)
    result = _from_version_1(result) if result.format_version < 2 else result
    return _from_version_2(result) if result.format_version < 3 else result


def _from_version_2(result: Result) -> Result:
    """It took an outside method that declared no lineage for one without pretrained weights."""
    method = result.method
    if result.origin != "harness" or method.name in _BUILT_INTO_VERSION_2 or method.pretrained_on:
        return result
    result = replace(result, method=replace(method, pretrained_on=["unknown"]))
    if result.leakage.status != "controlled":
        return result
    return replace(result, leakage=result.derived_leakage(), stored_leakage=result.leakage)


def _from_version_1(result: Result) -> Result:
    method = result.method
    if result.origin == "harness":
        method = replace(
            method,
            name=RENAMED_SINCE_VERSION_1.get(method.name, method.name),
            # A notebook's class had no hash, so nothing shows that two of its runs are one method.
            code_hash=method.code_hash or result.id,
            pretrained_on=["unknown"] if method.uses_text else [],
        )
    result = replace(result, method=method)
    # Version 1 called a run controlled on the matcher's word, and ignored a text encoder. A claim
    # that broke its own rules stays as it is, for the checks to find.
    stored = result.leakage
    lineage = result.features.pretrained_on if result.features else []
    again = derived_leakage(stored, result.dataset, result.split.novel, lineage)
    was_valid = not (stored.doubts or again.overlapping or again.doubts[len(again.unreviewed) :])
    if stored.status == "controlled" and was_valid:
        return replace(result, leakage=result.derived_leakage())
    return result


def result_schema() -> dict[str, Any]:
    """The content of reports/result.schema.json."""
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **msgspec.json.schema(Result),
    }


class Run(NamedTuple):
    """A result, and the file that it is saved in."""

    result: Result
    path: Path

    def _repr_html_(self) -> str:
        return self.result._repr_html_()
